import {callApi, createIdempotencyKey} from "../lib/api.js"
import {formatCount, formatCreationTime, formatLabel} from "../lib/format.js"
import {createSubmitHandler, useAction, useResource} from "../lib/hooks.js"
import {html, useState} from "../lib/html.js"
import {navigate} from "../lib/routes.js"
import {buildRunRequest, COMMANDS, OBJECTIVE_FIELDS} from "../lib/run_requests.js"
import {Field, Problems, Select, TimeField} from "./basics.js"

const OBJECTIVE_LABELS = ["First objective", "Second objective", "Third objective"]

function ObjectiveFields({command, inputs, selected}) {
  const kind = command === "learn" ? "learn" : "plan"
  const names = [...(inputs.objectives[kind] ?? []), ...(command === "update" ? ["moved"] : [])]
  const options = names.map((name) => [name, formatLabel(name)])
  const values = selected ?? inputs.default_objectives[kind] ?? []
  return OBJECTIVE_FIELDS.map((name, index) => html`<${Select} name=${name} label=${OBJECTIVE_LABELS[index]}
    value=${values[index] ?? ""} options=${index ? [["", "none"], ...options] : options} />`)
}

/** Renders nothing until the plant has learned rules. */
function RulesField({plantId, selected}) {
  const runs = useResource("runs").data ?? []
  const options = runs
    .filter((run) => run.plant === plantId && run.request?.command === "learn" && run.files.includes("front.csv"))
    .map((run) => [run.id, `learned ${formatCreationTime(run.id)}`])
  if (!options.length) return null
  return html`<${Select} name="rules" label="Start from rules" value=${selected ?? ""} options=${[["", "none"], ...options]} />`
}

function RunFields({command, plant, inputs, initial}) {
  const released = plant.releases.at(-1)?.revision
  const isFromRelease = command === "update" || command === "quote"
  const planOptions = [released && ["released", "the released plan"], plant.draft && ["draft", "the draft"]].filter(Boolean)
  const renderNumber = (name, label, attributes) => html`
    <${Field} name=${name} label=${label} type="number" min="0" defaultValue=${initial[name] ?? ""} ...${attributes} />`
  const fields = {
    objectives: () => html`<${ObjectiveFields} command=${command} inputs=${inputs}
      selected=${initial.objectives ?? (isFromRelease ? released?.objectives : null)} />`,
    now: () => (isFromRelease || inputs.dated) && html`<${TimeField} name="now" label="Now" isDated=${inputs.dated}
      value=${initial.now ?? (isFromRelease ? inputs.now : "")} required=${isFromRelease} />`,
    freeze: () => html`<${Field} name="freeze" label="Freeze" placeholder=${inputs.dated ? "e.g. 4 h" : "0"}
      defaultValue=${initial.freeze || ""} />`,
    max_moves: () => renderNumber("max_moves", "Moves at most", {placeholder: "few"}),
    time: () => renderNumber("time", "Seconds", {placeholder: "by size", max: 3600, step: "any"}),
    runs: () => renderNumber("runs", "Replays", {placeholder: "500", min: 10, max: 10_000}),
    spread: () => renderNumber("spread", "Spread (%)", {step: "any", defaultValue: 100 * (initial.spread ?? 0.1)}),
    plan: () => html`<${Select} name="plan" label="Plan" value=${initial.plan} options=${planOptions} />`,
    rules: () => html`<${RulesField} plantId=${plant.id} selected=${initial.rules} />`,
    keep_pins: () => released?.pins.length > 0 && html`<label class="checkbox"><input type="hidden" name="has_pins" value="yes" />
      <input type="checkbox" name="keep_pins" defaultChecked=${initial.keep_pins ?? true} />
      Keep ${formatCount(released.pins.length, "pin")}</label>`,
  }
  return COMMANDS[command].fields.map((name) => fields[name]())
}

/** Submits a run and opens it. `initial` is an earlier request, and `children` replace the submit button. */
export function RunForm({command, plant, inputs, initial = {}, onSubmitted, children}) {
  const action = useAction()
  const [formKey] = useState(createIdempotencyKey)
  const submitRun = (form) => action.run(async () => {
    const request = buildRunRequest(command, plant.id, command === "optimize" ? {...form, plan: initial.plan} : form)
    const run = await callApi("POST", "runs", request, {"idempotency-key": formKey})
    navigate(`runs/${run.id}`)
    await onSubmitted?.()
  })
  return html`<form class="fields" aria-label=${COMMANDS[command].title} onSubmit=${createSubmitHandler(submitRun)}>
    <${RunFields} command=${command} plant=${plant} inputs=${inputs} initial=${initial} />
    ${children || html`<button class="primary" disabled=${action.isBusy}>${COMMANDS[command].button}</button>`}
  </form><${Problems} problems=${action.problems} />`
}
