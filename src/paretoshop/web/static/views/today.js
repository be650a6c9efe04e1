import {DropZone, FileList, Notes, Outcome, Panel, Placeholder, Problems} from "../components/basics.js"
import {RunForm} from "../components/run_form.js"
import {Table} from "../components/tables.js"
import {uploadFile} from "../lib/api.js"
import {formatCount, formatNumber, formatTimestamp} from "../lib/format.js"
import {useAction} from "../lib/hooks.js"
import {html} from "../lib/html.js"
import {formatRoute} from "../lib/routes.js"
import {DowntimeTable} from "./downtime.js"

function Status({plant}) {
  const release = plant.releases.at(-1)
  const renderLink = (name, text) => html`<a href=${formatRoute(`plants/${plant.id}/plans/${name}/chart`)}>${text}</a>`
  const lateCount = release?.revision.values.late_jobs ?? 0
  return html`<${Panel} title="On the floor">
    <p>${release
      ? html`${renderLink(plant.draft ? release.number : "current", `Release ${release.number}`)}${` of ${formatTimestamp(release.time)}, `}
          with ${formatCount(lateCount, "late order")}. ${release.note}`
      : "No plan has been released yet."}</p>
    ${plant.draft && html`<p>${renderLink("current", "A draft")} is waiting to be released.</p>`}
    <${Notes} kind="warnings" notes=${plant.is_release_outdated && ["The tables or the downtime have changed since the release."]} />
  <//>`
}

function Export({plant, inputs, reload}) {
  const action = useAction(reload)
  const uploadExport = (files) => action.run(async () => {
    const query = `?${new URLSearchParams(files.map(({name}) => ["keep", name]))}`
    const replacedNames = []
    for (const file of files) replacedNames.push(...await uploadFile(`plants/${plant.id}/export`, file, query))
    const names = files.map(({name}) => name).join(", ")
    return [replacedNames.length ? `${names} replaces ${replacedNames.join(", ")}.` : `Stored ${names}.`]
  })
  const label = plant.files.length ? "Drop today's export here. It replaces the earlier orders." : "Drop the plant's workbooks or CSV files here."
  return html`<${Panel} title="Today's export">
    <${DropZone} label=${label} onFiles=${uploadExport} />
    <${Outcome} action=${action} />
    <${FileList} names=${plant.files} />
    ${plant.files.length > 0 && inputs.data && html`
      <${Notes} notes=${inputs.data.summary.slice(0, 1)} />
      <${Problems} problems=${inputs.data.problems} />
      <p><a href=${formatRoute(`plants/${plant.id}/tables`)}>How the files were read</a>
        ${inputs.data.summary.length > 2 && ` (${formatCount(inputs.data.summary.length - 2, "note")})`}</p>`}
  <//>`
}

function Changes({plant, changes}) {
  const counts = Object.entries(Object.groupBy(changes, ([, change]) => change))
  return html`<${Panel} title="Changes since release ${plant.releases.length}">
    <ul class="chips">${counts.map(([change, rows]) => html`<li>${change}: ${formatNumber(rows.length)}</li>`)}</ul>
    <${Table} header=${["name", "change", "before", "after"]} rows=${changes} emptyText="No order or machine has changed." />
  <//>`
}

function Planning({plant, inputs}) {
  const renderForm = (command) => html`<${RunForm} key=${command} command=${command} plant=${plant} inputs=${inputs} />`
  if (!inputs.objectives.plan) {
    return html`<${Panel} title="Learn"><p>A scenario has no order book to plan. <a href=${formatRoute(`plants/${plant.id}/learn`)}>Learn dispatching rules</a> for it.</p><//>`
  }
  if (!plant.releases.length) return html`<${Panel} title="Make the first plan">${renderForm("plan")}<//>`
  return html`<${Panel} title="Re-plan from release ${plant.releases.length}">
    ${renderForm("update")}
    <details><summary>Plan from scratch instead</summary>${renderForm("plan")}</details>
  <//>`
}

export function Today({plant, inputs, reload}) {
  const isReadable = inputs.data && !inputs.data.problems.length
  return html`<div class="columns"><${Export} plant=${plant} inputs=${inputs} reload=${reload} />
      <div><${Status} plant=${plant} />
        <${Panel} title="Downtime and absences">
          <${DowntimeTable} records=${plant.downtime} />
          <p><a href=${formatRoute(`plants/${plant.id}/downtime`)}>Add or change</a></p>
        <//></div>
    </div>
    ${!inputs.data && html`<${Placeholder} resource=${inputs} />`}
    ${isReadable && html`<${Planning} plant=${plant} inputs=${inputs.data} />`}
    ${isReadable && plant.releases.length > 0 && html`<${Changes} plant=${plant} changes=${inputs.data.changes} />`}`
}
