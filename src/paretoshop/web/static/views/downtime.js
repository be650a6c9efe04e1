import {Field, Outcome, Panel, Problems, Select, TimeField} from "../components/basics.js"
import {Table} from "../components/tables.js"
import {callApi} from "../lib/api.js"
import {formatTimestamp} from "../lib/format.js"
import {createSubmitHandler, useAction} from "../lib/hooks.js"
import {html, useState} from "../lib/html.js"

const HEADER = ["name", "from", "until", "reason"]

export function DowntimeTable({records, renderButtons}) {
  const rows = records.toReversed().map((record) => [record.machine, formatTimestamp(record.start), formatTimestamp(record.end), record.reason, "", record])
  const renderCell = (_, columnIndex, row) => (columnIndex === HEADER.length ? renderButtons(row.at(-1)) : null)
  return html`<${Table} header=${renderButtons ? [...HEADER, ""] : HEADER} rows=${rows} renderCell=${renderCell} />`
}

export function Downtime({plant, inputs, reload}) {
  const [editedRecord, setEditedRecord] = useState(null)
  const action = useAction(reload)
  const path = `plants/${plant.id}/downtime`
  const {machines = [], resources = [], dated: isDated, now, problems} = inputs.data ?? {}
  const saveRecord = createSubmitHandler((fields, form) => action.run(async () => {
    await (editedRecord ? callApi("PUT", `${path}/${editedRecord.id}`, fields) : callApi("POST", path, fields))
    setEditedRecord(null)
    form.reset()
    return ["Saved. Re-plan to apply it."]
  }))
  const deleteRecord = (record) => action.run(async () => {
    await callApi("DELETE", `${path}/${record.id}`)
    setEditedRecord(null)
  })
  const renderButtons = (record) => html`<span class="buttons">
    <button onClick=${() => setEditedRecord(record)}>Change</button><button onClick=${() => deleteRecord(record)}>Remove</button></span>`
  return html`<${Panel} title="Downtime and absences">
    <p class="muted">Every later plan keeps to these. If a repair ends early, change its end: removing it would say that it never happened.</p>
    <${Problems} problems=${problems} />
    ${machines.length > 0 && html`<form key=${editedRecord?.id} class="fields" onSubmit=${saveRecord}>
      <${Select} name="machine" label="Machine, person or tool" value=${editedRecord?.machine} options=${[...machines, ...resources]} />
      <${TimeField} name="start" label="From" isDated=${isDated} value=${editedRecord?.start ?? now} required />
      <${TimeField} name="end" label="Until" isDated=${isDated} value=${editedRecord?.end} required />
      <${Field} name="reason" label="Reason" maxlength="200" defaultValue=${editedRecord?.reason ?? ""} />
      <button class="primary">${editedRecord ? "Save" : "Add"}</button>
      ${editedRecord && html`<button type="button" onClick=${() => setEditedRecord(null)}>Cancel</button>`}
    </form>`}
    <${Outcome} action=${action} />
    <${DowntimeTable} records=${plant.downtime} renderButtons=${renderButtons} />
  <//>`
}
