// The views that ask a question about a plant: quote, compare, risk and learn.
import {DropZone, Field, FileList, Outcome, Panel, Placeholder, Problems} from "../components/basics.js"
import {RunForm} from "../components/run_form.js"
import {RunList} from "../components/run_list.js"
import {uploadFile} from "../lib/api.js"
import {createSubmitHandler, useAction} from "../lib/hooks.js"
import {html} from "../lib/html.js"

const QUESTIONS = {
  quote: {
    title: "When can a new order ship?",
    text: "Add the new orders with the headers of your export. Any other order that the released plan lacks is quoted too. The new orders join the plant's tables only when you release a quoted plan.",
    attachments: {kind: "enquiries", label: "Drop the new orders here", name: "enquiry"},
    findObstacle: (plant) => !plant.releases.length && "A quote starts from the released plan, so release one first.",
  },
  compare: {
    title: "Is a change worth it?",
    text: "Each file is a variant with only the rows that change, such as “machine,speed” and “Lathe 1,1.2”. All are planned from scratch.",
    attachments: {kind: "variants", label: "Drop the variants here", name: "variant"},
  },
  risk: {
    title: "Will the plan hold?",
    text: "Replays the plan under the machines' breakdowns and random durations. The spread is a duration's standard deviation.",
    findObstacle: (plant) => !plant.releases.length && !plant.draft && "Choose a plan first.",
  },
  learn: {title: "Learn dispatching rules", text: "Evolves a routing and a sequencing rule for this plant by simulation."},
}

function Attachments({plant, reload, kind, label, name}) {
  const action = useAction(reload)
  const path = `plants/${plant.id}/${kind}`
  const uploadFiles = (files) => action.run(async () => {
    for (const file of files) await uploadFile(path, file)
  })
  const uploadText = createSubmitHandler((form) => uploadFiles([new File([form.rows], `${form.name}.csv`)]))
  return html`<${DropZone} label=${label} onFiles=${uploadFiles} />
    <details><summary>Type or paste rows instead</summary><form class="fields" onSubmit=${uploadText}>
      <${Field} label="Rows, with a header"><textarea name="rows" rows="4" cols="60" required></textarea><//>
      <${Field} name="name" label="Name" defaultValue=${name} required /><button>Add the rows</button>
    </form></details>
    <${Outcome} action=${action} />
    <${FileList} names=${plant[kind]} directoryPath=${path} action=${action} />`
}

export function Question({command, plant, inputs, reload}) {
  const {title, text, attachments, findObstacle} = QUESTIONS[command]
  function renderForm() {
    if (!inputs.data) return html`<${Placeholder} resource=${inputs} />`
    if (inputs.data.problems.length) return html`<${Problems} problems=${inputs.data.problems} />`
    const isSupported = command === "learn" || inputs.data.objectives.plan
    const obstacle = isSupported ? findObstacle?.(plant) : "A scenario has no order book."
    return obstacle ? html`<p>${obstacle}</p>` : html`<${RunForm} command=${command} plant=${plant} inputs=${inputs.data} />`
  }
  return html`<${Panel} title=${title}>
      <p class="muted">${text}</p>
      ${attachments && html`<${Attachments} plant=${plant} reload=${reload} ...${attachments} />`}
      ${renderForm()}
    <//>
    <${RunList} title="Earlier answers" plantId=${plant.id} command=${command} />`
}
