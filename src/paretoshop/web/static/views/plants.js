import {Field, Outcome, Panel, Placeholder} from "../components/basics.js"
import {Table} from "../components/tables.js"
import {callApi} from "../lib/api.js"
import {formatCreationTime, formatTimestamp} from "../lib/format.js"
import {createSubmitHandler, useAction, useResource} from "../lib/hooks.js"
import {html} from "../lib/html.js"
import {formatRoute, navigate} from "../lib/routes.js"

const EXAMPLES = {
  "press-shop": "An order book to plan",
  "gear-shop": "A gear shop with routings",
  "moulding-plant": "A moulding plant with moulds and setters",
  "machining-shop": "A job shop to learn rules for",
}

export function PlantList() {
  const plants = useResource("plants")
  const action = useAction(plants.reload)
  if (!plants.data) return html`<${Placeholder} resource=${plants} />`
  const createPlant = (request) => action.run(async () => navigate(`plants/${(await callApi("POST", "plants", request)).id}`))
  const rows = plants.data.map((plant) =>
    [plant.name, formatTimestamp(plant.released_at ?? "never"), [...plant.files, ...plant.problems].join(", "), formatCreationTime(plant.id), plant])
  function renderCell(cell, columnIndex, row) {
    const {id, problems} = row.at(-1)
    if (columnIndex) return null
    if (!problems.length) return html`<a class="long-text" href=${formatRoute(`plants/${id}`)}>${cell}</a>`
    const deletePlant = () => confirm("Delete this plant?") && action.run(() => callApi("DELETE", `shops/${id}`))
    return html`<span>${cell} <button onClick=${deletePlant}>Delete</button></span>`
  }
  return html`<${Panel} title="Plants">
      <${Table} header=${["plant", "last release", "files", "created"]} rows=${rows} renderCell=${renderCell} emptyText="None yet." />
    <//>
    <${Panel} title="New plant">
      <form class="fields" onSubmit=${createSubmitHandler(createPlant)}>
        <${Field} name="name" label="Name" maxlength="200" required /><button class="primary">Create</button>
      </form>
      <p>Or start from an example:</p>
      <div class="buttons">${Object.entries(EXAMPLES).map(([example, label]) => html`
        <button data-example=${example} onClick=${() => createPlant({example})}>${label}</button>`)}</div>
      <${Outcome} action=${action} />
    <//>`
}
