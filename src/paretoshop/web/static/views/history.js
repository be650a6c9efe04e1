import {Outcome, Panel} from "../components/basics.js"
import {RunList} from "../components/run_list.js"
import {Table} from "../components/tables.js"
import {callApi} from "../lib/api.js"
import {formatTimestamp} from "../lib/format.js"
import {useAction} from "../lib/hooks.js"
import {html} from "../lib/html.js"
import {formatRoute, navigate} from "../lib/routes.js"

export function History({plant, reload}) {
  const action = useAction(reload)
  const path = `plants/${plant.id}`
  const objectives = [...new Set([...(plant.releases.at(-1)?.revision.objectives ?? []), "late_jobs"])]
  const header = ["release", "released", "note", ...objectives, ""]
  const rows = plant.releases.toReversed().map(({number, time, note, revision}) =>
    [`Release ${number}`, formatTimestamp(time), note, ...objectives.map((name) => revision.values[name] ?? null), "", number])
  const restoreRelease = (number) => action.run(async () => {
    await callApi("PUT", `${path}/draft`, {release: number})
    navigate(`${path}/plans/current/chart`)
  })
  function renderCell(cell, columnIndex, row) {
    const number = row.at(-1)
    const isLatest = number === plant.releases.length
    if (columnIndex === 0) return html`<span><a href=${formatRoute(`${path}/plans/${number}/chart`)}>${cell}</a>${isLatest && " (on the floor)"}</span>`
    if (columnIndex !== header.length - 1) return null
    return html`<span class="buttons"><a class="button" href="api/${path}/plans/${number}/xlsx">Work lists</a>
      ${!isLatest && html`<button onClick=${() => restoreRelease(number)}>Restore as the draft</button>`}</span>`
  }
  return html`<${Panel} title="Releases">
      <${Outcome} action=${action} />
      <${Table} header=${header} rows=${rows} renderCell=${renderCell} emptyText="No plan has been released yet." />
    <//>
    <${RunList} plantId=${plant.id} />`
}
