// The views of one plan. `path` is both its address on the page and its path in the API.
import {Notes, Placeholder, Select, Tabs} from "../components/basics.js"
import {GridTable} from "../components/tables.js"
import {useResource} from "../lib/hooks.js"
import {html} from "../lib/html.js"
import {formatRoute, updateQuery} from "../lib/routes.js"
import {ChartView} from "./chart.js"

const TAB_LABELS = {chart: "Chart", orders: "Orders", load: "Load", moves: "Moves"}
const PERIOD_OPTIONS = [["", "automatic"], "day", "week"]
const LATE_BY_COLUMN_INDEX = 4

function renderUtilisation(cell, columnIndex) {
  const percentage = Number.parseFloat(cell)
  if (columnIndex && percentage) return html`<span class="utilisation" style=${{"--share": Math.min(1, percentage / 100)}}>${cell}</span>`
}

function PlanTables({path, tab, query, version, isDated}) {
  const period = tab === "load" && query.period ? `?${new URLSearchParams({period: query.period})}` : ""
  const resource = useResource(`${path}/${tab}${period}`, {version})
  const periodSelect = tab === "load" && isDated && html`<div class="fields"><${Select} label="Period" options=${PERIOD_OPTIONS}
    value=${query.period ?? ""} onChange=${({target}) => updateQuery({period: target.value})} /></div>`
  if (!resource.data) return html`${periodSelect}<${Placeholder} resource=${resource} />`
  const {tables, notes} = resource.data
  const renderJobLink = (job, columnIndex) => (columnIndex ? null : html`<a href=${formatRoute(`${path}/chart`, {job})}>${job}</a>`)
  if (tab === "orders") {
    return html`<${GridTable} grid=${tables.Orders} renderCell=${renderJobLink}
      initialSort=${{columnIndex: LATE_BY_COLUMN_INDEX, isDescending: true}} />`
  }
  if (tab === "moves") return html`<${GridTable} grid=${tables.Moves} renderCell=${renderJobLink} emptyText="Nothing differs from an earlier plan." />`
  return html`${periodSelect}<${Notes} notes=${notes} />
    <h3>Load, as a share of capacity</h3><${GridTable} grid=${tables.Load} renderCell=${renderUtilisation} isMatrix />
    <h3>Bottlenecks</h3><${GridTable} grid=${tables.Bottlenecks} />`
}

export function PlanTabs({path, tab = "chart", query, chart, editor}) {
  const tabs = Object.fromEntries(Object.entries(TAB_LABELS).map(([name, label]) => [`${path}/${name}`, label]))
  const isTable = tab !== "chart" && Object.hasOwn(TAB_LABELS, tab)
  return html`<${Tabs} label="Views of the plan" tabs=${tabs} currentPath="${path}/${tab}" />
    ${isTable
      ? html`<${PlanTables} key=${tab} path=${path} tab=${tab} query=${query} version=${chart.revision?.id} isDated=${chart.is_dated} />`
      : html`<${ChartView} chart=${chart} query=${query} editor=${editor} />`}`
}
