// Switches the front chart between the choice range and the whole front.
function setFrontView(name) {
  document.querySelector(`[name=front-view][value=${name}]`).checked = true
  pageData.frontViews[name].forEach(([start, end], axis) => {
    Bokeh.documents[0].get_model_by_name(`front ${"xy"[axis]} range`).setv({start, end, reset_start: start, reset_end: end})
  })
}

function revealFrontPoint(planIndex) {
  if (!pageData.frontViews) return
  const point = pageData.plans[planIndex].point
  const isInView = pageData.frontViews.choice.every(([start, end], axis) => start <= point[axis] && point[axis] <= end)
  if (!isInView) setFrontView("whole")
}

for (const input of document.querySelectorAll("[name=front-view]")) input.onchange = () => setFrontView(input.value)
