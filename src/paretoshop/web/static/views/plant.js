import {Placeholder, Problems, Tabs} from "../components/basics.js"
import {useEventListener, useResource} from "../lib/hooks.js"
import {html} from "../lib/html.js"
import {Downtime} from "./downtime.js"
import {History} from "./history.js"
import {PlantPlan} from "./plant_plan.js"
import {PlantTables} from "./plant_tables.js"
import {PlantList} from "./plants.js"
import {Question} from "./questions.js"
import {Today} from "./today.js"

const VIEWS = {
  today: ["Today", Today],
  "plans/current/chart": ["Plan", PlantPlan],
  downtime: ["Downtime", Downtime],
  quote: ["Quote", Question],
  compare: ["Compare", Question],
  risk: ["Risk", Question],
  learn: ["Learn", Question],
  history: ["History", History],
  tables: ["Tables", PlantTables],
}

export function PlantHeader({plant, currentView}) {
  const tabs = Object.entries(VIEWS).map(([view, [label]]) => [`plants/${plant.id}/${view}`, label])
  return html`<h1>${plant.name}</h1>
    <${Tabs} label="Views of the plant" tabs=${Object.fromEntries(tabs)} currentPath="plants/${plant.id}/${currentView}" />`
}

/** The component is remounted for each view, so that it never shows the state from before a change in another. */
export function Plant({segments: [plantId, view = "today", planName, tab], query}) {
  const viewKey = view === "plans" ? "plans/current/chart" : view
  const plant = useResource(`plants/${plantId}`)
  const needsInputs = !["plans", "history", "tables"].includes(view)
  const inputs = useResource(needsInputs ? `plants/${plantId}/inputs` : null)
  function reload() {
    plant.reload()
    inputs.reload()
  }
  useEventListener(document, "visibilitychange", () => document.hidden || plant.reload())  // another tab may have changed it
  if (!plant.data) return html`<${Placeholder} resource=${plant} />${plant.error && html`<${PlantList} />`}`
  const View = Object.hasOwn(VIEWS, viewKey) && VIEWS[viewKey][1]
  return html`<${PlantHeader} plant=${plant.data} currentView=${view === "plans" && planName !== "current" ? "history" : viewKey} />
    ${View
      ? html`<${View} key=${planName} plant=${{...plant.data, isCurrent: plant.isCurrent}} inputs=${inputs} reload=${reload}
          command=${view} planName=${planName ?? "current"} tab=${tab} query=${query} />`
      : html`<${Problems} problems=${["There is no such page."]} />`}`
}
