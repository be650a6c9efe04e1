// The commands that the page can run, and the conversion of their forms to requests.
export const COMMANDS = {
  plan: {title: "Plan", button: "Plan", fields: ["objectives", "now", "time", "rules"]},
  update: {title: "Re-plan", button: "Re-plan", fields: ["objectives", "now", "freeze", "max_moves", "time", "keep_pins"]},
  optimize: {title: "Re-optimise", button: "Re-optimise around the pins", fields: ["time"]},
  quote: {title: "Quote", button: "Quote", fields: ["now", "freeze", "keep_pins"]},
  compare: {title: "Comparison", button: "Compare", fields: ["objectives", "now", "time"]},
  risk: {title: "Risk", button: "Assess the risk", fields: ["plan", "spread", "runs"]},
  learn: {title: "Learning", button: "Learn rules", fields: ["objectives", "time"]},
  replan: {title: "Re-plan"},  // from another run; only programs submit it
}
export const OBJECTIVE_FIELDS = ["objective1", "objective2", "objective3"]

export function isRunActive(run) {
  return run.status === "queued" || run.status === "running"
}

export function describeStatus(run) {
  if (run.unconfirmed_jobs?.length) return "needs an answer"
  return (isRunActive(run) && run.stage) || run.status
}

/** `form` has the text of each field. A blank field is left to the server's default. */
export function buildRunRequest(command, plantId, form) {
  const request = {command, shop: plantId}
  const objectives = new Set(OBJECTIVE_FIELDS.map((name) => form[name]).filter(Boolean))
  if (objectives.size) request.objectives = [...objectives]
  for (const name of ["now", "freeze", "plan", "rules", "still_listed"]) if (form[name]) request[name] = form[name]
  for (const name of ["time", "max_moves", "runs"]) if (form[name]) request[name] = Number(form[name])
  if (form.spread) request.spread = Number(form.spread) / 100
  if (form.has_pins) request.keep_pins = Boolean(form.keep_pins)
  return request
}
