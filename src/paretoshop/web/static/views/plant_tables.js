import {DropZone, Field, FileList, Notes, Outcome, Panel, Placeholder, Problems, Select} from "../components/basics.js"
import {callApi, uploadFile} from "../lib/api.js"
import {formatCount} from "../lib/format.js"
import {createSubmitHandler, useAction, useResource} from "../lib/hooks.js"
import {html, useRef, useState} from "../lib/html.js"
import {navigate} from "../lib/routes.js"

// Messages name a setting by its key, so each label includes it. A string is an example, and an array has options.
const SETTINGS = {
  start: ["Start", "2027-03-01 06:00"],
  time_unit: ["Unit of plain numbers", ["seconds", "minutes", "hours", "days"]],
  date_order: ["Dates like 07/11", [["dmy", "day first"], ["mdy", "month first"]]],
  timezone: ["Time zone", "Europe/Brussels"],
  hidden_rows: ["Hidden rows", ["skip", "include"]],
  priority_order: ["Priority numbers", [["ascending", "ascending: 1 is the most urgent"], ["descending", "descending: the highest is"]]],
  missing_predecessors: ["Unlisted predecessors", [["skip", "skip: they are finished"], ["error", "an error"]]],
  combine_setups: ["Setups on several attributes", [["sum", "add up"], ["max", "the longest counts"]]],
  log_alternatives: ["Machines for a logged step", [["none", "the logged one"], ["group", "any of its group"]]],
  power_limit: ["Power limit", "150 kW"],
  horizon: ["Plans end by", "2027-04-01"],
}

function Settings({settings, updateChoices}) {
  return html`<div class="fields">${Object.entries(SETTINGS).map(([name, [title, options]]) => {
    const onChange = ({target: {value}}) => updateChoices((choices) => ({settings: {...choices.settings, [name]: value}}))
    const attributes = {name, label: `${title} (${name})`, onChange}
    return Array.isArray(options)
      ? html`<${Select} ...${attributes} value=${settings[name] ?? ""} options=${["", ...options]} />`
      : html`<${Field} ...${attributes} defaultValue=${settings[name] ?? ""} placeholder="e.g. ${options}" />`
  })}</div>`
}

/** The automatic reading is a separate option, since a message can ask to confirm it with an explicit mapping. */
function MappingSelect({shop, sheet, header, targets, currentTarget, setMapping}) {
  const isMapped = shop.choices.columns.some((row) => row.sheet === sheet && row.header === header)
  const value = isMapped ? currentTarget || "nothing" : ""
  const labels = {"": isMapped ? "automatic" : `${currentTarget || "not used"} (automatic)`, nothing: "nothing (ignore)"}
  const options = [...new Set(["", "nothing", ...targets, value])].map((name) => [name, labels[name] ?? name])
  return html`<${Select} label=${header || "This sheet is"} value=${value} options=${options}
    onChange=${({target}) => setMapping(sheet, header, target.value)} />`
}

function Mapping({shop, columnsByTable, setMapping}) {
  const otherRows = shop.choices.columns.filter(({sheet}) => !sheet)
  const addMapping = createSubmitHandler(({text, means}, form) => {
    setMapping("", text, means)
    form.reset()
  })
  return html`${shop.sheets.map(({sheet, table, headers, rows}) => html`<fieldset key=${sheet} class="fields">
      <legend>${sheet}${table && `, ${formatCount(rows, "row")}`}</legend>
      <${MappingSelect} shop=${shop} sheet=${sheet} header="" targets=${Object.keys(columnsByTable)} currentTarget=${table} setMapping=${setMapping} />
      ${Object.entries(table ? headers : {}).map(([header, column]) => html`<${MappingSelect} key=${header} shop=${shop} sheet=${sheet}
        header=${header} targets=${columnsByTable[table] ?? []} currentTarget=${column} setMapping=${setMapping} />`)}
    </fieldset>`)}
    <h3>Other choices</h3>
    <p class="muted">For what a message suggests and no list offers, such as the meaning of a status.</p>
    <form class="fields" onSubmit=${addMapping}>
      <${Field} name="text" label="Header or value" required /><${Field} name="means" label="Means" required /><button>Add the choice</button>
    </form>
    <ul class="chips">${otherRows.map(({header, means}) => html`<li>${header} = ${means}
      <button aria-label="Remove ${header}" onClick=${() => setMapping("", header, "")}>×</button></li>`)}</ul>
    <p><a href="api/shops/${shop.id}/columns.xlsx">Download these choices</a></p>`
}

function Administration({plant, reload}) {
  const action = useAction(reload)
  const renamePlant = createSubmitHandler(({name}) => action.run(() => callApi("PUT", `plants/${plant.id}/name`, {name})))
  function deletePlant() {
    if (!confirm(`Delete “${plant.name}” with its tables, downtime and all its releases?`)) return
    action.run(async () => {
      await callApi("DELETE", `shops/${plant.id}`)
      navigate("")
    })
  }
  return html`<${Panel} title="Plant">
    <form class="fields" onSubmit=${renamePlant}>
      <${Field} name="name" label="Name" defaultValue=${plant.name} maxlength="200" required /><button>Rename</button>
      <button type="button" onClick=${deletePlant}>Delete the plant</button>
    </form>
    <${Outcome} action=${action} />
  <//>`
}

export function PlantTables({plant, reload}) {
  const path = `shops/${plant.id}`
  const shop = useResource(path)
  const columnsByTable = useResource("tables")
  const [mappingProblems, setMappingProblems] = useState([])
  const pendingUpdate = useRef(Promise.resolve())
  function reloadAll() {
    shop.reload()
    reload()
  }
  const action = useAction(reloadAll)
  const uploadTables = (files) => action.run(async () => {
    for (const file of files) await uploadFile(path, file)
  })
  // Updates are queued, and each starts from the stored choices, so that quick changes do not overwrite each other.
  function updateChoices(getChanges) {
    pendingUpdate.current = pendingUpdate.current.then(async () => {
      try {
        const {choices} = await callApi("GET", path)
        await callApi("PUT", `${path}/choices`, {...choices, ...getChanges(choices)})
        setMappingProblems([])
      } catch (error) {
        setMappingProblems(error.problems)
      }
      reloadAll()
    })
  }
  const setMapping = (sheet, header, means) => updateChoices(({columns}) => ({
    columns: [...columns.filter((row) => row.sheet !== sheet || row.header !== header), ...(means ? [{sheet, header, means}] : [])],
  }))
  if (!shop.data) return html`<${Placeholder} resource=${shop} />`
  const {files, summary, problems, choices} = shop.data
  return html`<${Panel} title="Files">
      <${DropZone} label="Add tables or a rush order. A file of the same name is replaced." onFiles=${uploadTables} />
      <${Outcome} action=${action} />
      <${FileList} names=${files} directoryPath=${path} action=${action} />
      <${Notes} notes=${summary} />
      <${Problems} problems=${[...(files.length ? problems : []), ...mappingProblems]} />
    <//>
    <${Panel} title="Settings and mapping">
      <${Settings} settings=${choices.settings} updateChoices=${updateChoices} />
      ${columnsByTable.data && html`<${Mapping} shop=${shop.data} columnsByTable=${columnsByTable.data} setMapping=${setMapping} />`}
    <//>
    <${Administration} plant=${plant} reload=${reload} />`
}
