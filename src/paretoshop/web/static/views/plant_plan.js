// A plant's draft or release. "current" is the draft, or without one the released plan; only it can be edited.
import {DropZone, Field, Notes, Outcome, Panel, Placeholder} from "../components/basics.js"
import {RunForm} from "../components/run_form.js"
import {callApi, uploadFile} from "../lib/api.js"
import {formatCount, formatTimestamp} from "../lib/format.js"
import {createSubmitHandler, useAction, useEventListener, useResource} from "../lib/hooks.js"
import {html} from "../lib/html.js"
import {formatRoute, navigate} from "../lib/routes.js"
import {ObjectiveValues} from "./chart.js"
import {PlanTabs} from "./plan.js"

const MAX_LISTED_VIOLATIONS = 5

function HandIn({plant, reload}) {
  const action = useAction(reload)
  const uploadPlan = (files) => action.run(async () => {
    if (files.length > 1) throw new Error("Hand in one workbook at a time.")
    const {mended} = await uploadFile(`plants/${plant.id}/draft`, files[0])
    const outcome = mended.length ? "Your order of jobs is kept, and the times are recomputed." : "Your plan is valid."
    return [outcome, ...mended.slice(0, MAX_LISTED_VIOLATIONS).map((violation) => `Corrected: ${violation}`)]
  })
  return html`<${Panel} title="Edit in a spreadsheet">
    <p class="muted">Download the work lists, change machines and starts on the sheet “chosen plan”, and hand the workbook in.</p>
    <${DropZone} label="Hand in an edited workbook" multiple=${false} accept=".xlsx,.xlsm,.xls,.ods" onFiles=${uploadPlan} />
    <${Outcome} action=${action} />
  <//>`
}

function ReleaseForm({plant, revisionId, reload}) {
  const action = useAction(reload)
  const releaseDraft = createSubmitHandler((form) => action.run(async () => {
    await callApi("POST", `plants/${plant.id}/releases`, {revision: revisionId, note: form.note, accept_outdated: Boolean(form.accept)})
    navigate(`plants/${plant.id}/history`)
  }))
  function discardDraft() {
    if (confirm("Discard the draft and its edits?")) action.run(() => callApi("DELETE", `plants/${plant.id}/draft`))
  }
  return html`<${Panel} title="Release">
    <p class="muted">The released plan is the one that the floor runs, and from which the next re-plan starts.</p>
    <form class="fields" onSubmit=${releaseDraft}>
      <${Field} name="note" label="Note" maxlength="1000" />
      ${plant.draft_warnings.length > 0 && html`<label class="checkbox"><input type="checkbox" name="accept" required /> Release it although it is outdated</label>`}
      <button class="primary">Release this plan</button>
      <button type="button" onClick=${discardDraft}>Discard the draft</button>
    </form>
    <${Outcome} action=${action} />
  <//>`
}

export function PlantPlan({plant, inputs, reload, planName, tab, query}) {
  const isCurrent = planName === "current"
  const isDraft = isCurrent && plant.draft !== null
  const release = isCurrent ? plant.releases.at(-1) : plant.releases.find(({number}) => String(number) === planName)
  const revision = isDraft ? plant.draft : release?.revision
  const path = `plants/${plant.id}/plans/${planName}`
  const chart = useResource(revision && `${path}/chart`, {version: revision?.id})
  const action = useAction(reload)
  const isBusy = action.isBusy || !chart.isCurrent || !plant.isCurrent
  // The revision is that of the chart on screen, so that an edit never applies to a plan that the user has not seen.
  const postEdit = (name, body) => isBusy || action.run(() =>
    callApi("POST", `plants/${plant.id}/draft/${name}`, {revision: chart.data.revision.id, ...body}))
  useEventListener(window, "keydown", (event) => {
    const isUndoKey = (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z"
    if (!isCurrent || !isUndoKey || event.target.closest("input, textarea")) return
    event.preventDefault()
    if (event.shiftKey ? plant.can_redo : isDraft) postEdit(event.shiftKey ? "redo" : "undo")
  })
  const redo = () => action.run(() => callApi("POST", `plants/${plant.id}/draft/redo`))
  if (!revision) {
    return html`<${Panel} title="No plan">
      <p>${isCurrent ? "No plan has been chosen yet." : `There is no release ${planName}.`} <a href=${formatRoute(`plants/${plant.id}`)}>Go to Today</a></p>
      ${isCurrent && plant.can_redo && html`<button onClick=${redo}>Redo</button>`}
    <//>`
  }
  if (!chart.data) return html`<${Placeholder} resource=${chart} />`

  const editor = isCurrent ? {
    move: ({job, step}, machine, start) => postEdit("move", {job, step, machine, start}),
    setPin: ({job, step}, isPinned) => postEdit("pin", {job, step, is_pinned: isPinned}),
  } : undefined
  const isLatest = release === plant.releases.at(-1)
  const outdatedNotes = isLatest && plant.is_release_outdated ? ["The tables or the downtime have changed since this plan was made."] : []
  const shownRevision = chart.data.revision
  const previousValues = isDraft && !isBusy ? (plant.previous_values ?? (release && {...release.revision.values, moved: 0})) : null
  return html`<${Panel} title=${isDraft ? "Draft" : `Release ${release.number}${isLatest ? "" : " (superseded)"}`} aria-busy=${isBusy}>
      <div class="toolbar">
        <span id="plan-status">${isDraft ? `${shownRevision.description}. Not released.` : `Released ${formatTimestamp(release.time)}. ${release.note}`}</span>
        ${isCurrent && html`
          <button disabled=${!isDraft} onClick=${() => postEdit("undo")}>Undo</button>
          <button disabled=${!plant.can_redo} onClick=${redo}>Redo</button>`}
        <a class="button" href="api/${path}/xlsx">Download the work lists</a>
      </div>
      <${Notes} kind="warnings" notes=${isDraft ? plant.draft_warnings : outdatedNotes} />
      <${ObjectiveValues} values=${chart.data.values} units=${chart.data.units} objectives=${revision.objectives} previousValues=${previousValues} />
      <${PlanTabs} path=${path} tab=${tab} query=${query} chart=${chart.data} editor=${editor} />
      <div class="edit-outcome"><${Outcome} action=${action} /></div>
    <//>
    ${isCurrent && html`<div class="columns">
      ${isDraft && html`<${ReleaseForm} key="release" plant=${plant} revisionId=${shownRevision.id} reload=${reload} />`}
      <${Panel} key="optimize" title="Re-optimise">
        <p class="muted">Search again from this plan, keeping ${formatCount(shownRevision.pins.length, "pinned operation")} in place.</p>
        <${RunForm} command="optimize" plant=${plant} inputs=${inputs} initial=${{plan: isDraft ? "draft" : "released"}} />
      <//>
      <${HandIn} key="hand-in" plant=${plant} reload=${reload} />
    </div>`}`
}
