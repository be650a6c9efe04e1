import {callApi} from "../lib/api.js"
import {formatCreationTime, formatLabel} from "../lib/format.js"
import {useAction, useResource} from "../lib/hooks.js"
import {html} from "../lib/html.js"
import {formatRoute} from "../lib/routes.js"
import {COMMANDS, describeStatus, isRunActive} from "../lib/run_requests.js"
import {Panel, Placeholder, Problems} from "./basics.js"
import {Table} from "./tables.js"

const POLL_INTERVAL_MS = 1500

/** The runs of the plant `plantId` with the command `command`; all of them for an omitted property. */
export function RunList({title = "Runs", plantId, command}) {
  const runs = useResource("runs", {getPollInterval: (data) => data.some(isRunActive) && POLL_INTERVAL_MS})
  const action = useAction(runs.reload)
  if (!runs.data) return html`<${Placeholder} resource=${runs} />`
  const rows = runs.data
    .filter((run) => (!plantId || run.plant === plantId) && (!command || run.request?.command === command))
    .map((run) => [
      `${COMMANDS[run.request?.command]?.title ?? run.title}, ${formatCreationTime(run.id)}`,
      run.request ? run.title.slice(run.request.command.length + 1) : run.problems.join(" "),
      run.objectives.map(formatLabel).join(", "),
      describeStatus(run),
      "",
      run,
    ])
  function deleteRun(run) {
    if (confirm("Delete this run and its results? Drafts and releases are kept.")) action.run(() => callApi("DELETE", `runs/${run.id}`))
  }
  function renderCell(cell, columnIndex, row) {
    const run = row.at(-1)
    if (columnIndex === 0) return html`<a href=${formatRoute(`runs/${run.id}`)}>${cell}</a>`
    if (columnIndex === 4 && !isRunActive(run)) return html`<button onClick=${() => deleteRun(run)}>Delete</button>`
  }
  return html`<${Panel} title=${title}>
    <${Problems} problems=${action.problems} />
    <${Table} header=${["run", "files", "objectives", "status", ""]} rows=${rows} renderCell=${renderCell} emptyText="None yet." />
  <//>`
}
