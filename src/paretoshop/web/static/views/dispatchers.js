import {Outcome, Panel, Placeholder} from "../components/basics.js"
import {Table} from "../components/tables.js"
import {callApi} from "../lib/api.js"
import {formatCreationTime, formatLabel, formatTimestamp} from "../lib/format.js"
import {useAction, useResource} from "../lib/hooks.js"
import {html} from "../lib/html.js"
import {formatRoute} from "../lib/routes.js"

const POLL_OPTIONS = {getPollInterval: () => 2000}
const JOB_STATES = ["running", "queued", "on its way"]

export function DispatcherList() {
  const dispatchers = useResource("dispatchers")
  const action = useAction(dispatchers.reload)
  if (!dispatchers.data) return html`<${Placeholder} resource=${dispatchers} />`
  const rows = Object.entries(dispatchers.data).map(([id, {routing, sequencing, problems}]) =>
    [formatCreationTime(id), routing ?? problems.join(" "), sequencing ?? "", "", id])
  function renderCell(cell, columnIndex, row) {
    const path = `dispatchers/${row.at(-1)}`
    const deleteDispatcher = () => confirm("Delete this dispatcher and its events?") && action.run(() => callApi("DELETE", path))
    if (columnIndex === 0) return html`<a href=${formatRoute(path)}>${cell}</a>`
    return columnIndex === 3 ? html`<button onClick=${deleteDispatcher}>Delete</button>` : html`<code>${cell}</code>`
  }
  return html`<${Panel} title="Dispatchers">
    <${Outcome} action=${action} />
    <${Table} header=${["started", "routing", "sequencing", ""]} rows=${rows} renderCell=${renderCell}
      emptyText="None yet. Start one from the rules of a learning run." />
  <//>`
}

function describeAnswer(answer) {
  return Object.entries(answer)
    .filter(([, value]) => value !== null)
    .map(([name, value]) => `${formatLabel(name)}: ${(typeof value === "object" ? Object.entries(value).flat() : [value]).map(formatTimestamp).join(" ")}`)
    .join("; ")
}

export function Dispatcher({segments: [dispatcherId]}) {
  const path = `dispatchers/${dispatcherId}`
  const state = useResource(path, POLL_OPTIONS)
  const events = useResource(state.data ? `${path}/events` : null, POLL_OPTIONS)
  const action = useAction(() => [state, events].forEach((resource) => resource.reload()))
  if (!state.data) return html`<${Placeholder} resource=${state} />${state.error && html`<${DispatcherList} />`}`
  const machineRows = Object.entries(state.data.machines).map(([name, machine]) =>
    [name, machine.down ? "down" : "up", ...JOB_STATES.map((jobState) => machine[jobState].join(", "))])
  const eventRows = (events.data ?? []).map(({number, event, answer}) =>
    [`${event.event} ${event.job ?? event.machine}`, number, formatTimestamp(event.time), describeAnswer(answer), ""])
  function withdrawEvent([description, number]) {
    if (!confirm(`Withdraw event ${number}, ${description}?`)) return
    action.run(async () => {
      await callApi("DELETE", `${path}/events/${number}`)
      return [`Event ${number} is withdrawn.`]
    })
  }
  const renderCell = (_, columnIndex, row) =>
    (columnIndex === 4 ? html`<button aria-label="Withdraw event ${row[1]}" onClick=${() => withdrawEvent(row)}>Withdraw</button>` : null)
  return html`<${Panel} title="Dispatcher, ${formatCreationTime(dispatcherId)}">
      <p class="muted">The floor's system reports its events to <code>${new URL(`api/${path}/events`, location.href).href}</code></p>
      <${Table} header=${["machine", "state", ...JOB_STATES]} rows=${machineRows} />
      ${state.data.waiting.length > 0 && html`<p>Waiting: ${state.data.waiting.join(", ")}</p>`}
    <//>
    <${Panel} title="Latest events">
      <${Outcome} action=${action} />
      <${Table} header=${["event", "number", "time", "answer", ""]} rows=${eventRows} renderCell=${renderCell} emptyText="None yet." />
    <//>`
}
