// Builds a BokehJS figure from each `Chart` of chart_spec.py, and renders it into its element.
function renderCharts(charts) {
  const modelsByIndex = new Map()

  function decodeValue(value, renderers) {
    if (value === null || typeof value !== "object") return value
    const decodeItem = (item) => decodeValue(item, renderers)
    if (Array.isArray(value)) return value.map(decodeItem)
    if ("$renderer" in value) return renderers[value.$renderer]
    if ("$map" in value) return new Map(decodeItem(value.$map))
    if (!("$model" in value)) return Object.fromEntries(decodeItem(Object.entries(value)))
    if (!modelsByIndex.has(value.index)) modelsByIndex.set(value.index, new Bokeh[value.$model](decodeItem(value.attributes)))
    return modelsByIndex.get(value.index)
  }

  function getComponent(figure, name) {
    const axis = figure[`${name[0]}axes`][0]
    const components = {axis, ticker: axis.ticker, grid: figure[`${name[0]}grids`][0], range: figure[`${name[0]}_range`]}
    return components[name.slice(1)]
  }

  function createFigure({options, glyphs, layouts, tools, components}) {
    const figure = Bokeh.Plotting.figure(decodeValue(options))
    figure.toolbar.logo = null
    for (const [name, attributes] of Object.entries(decodeValue(components))) getComponent(figure, name).setv(attributes)
    for (const [model, side] of decodeValue(layouts)) figure.add_layout(model, side)
    const renderers = decodeValue(glyphs).map(([method, attributes, selectionAttributes]) => {
      const renderer = figure[method](attributes)
      if (selectionAttributes) renderer.selection_glyph.setv(selectionAttributes)
      return renderer
    })
    figure.add_tools(...decodeValue(tools, renderers))
    return figure
  }

  Bokeh.set_log_level("warn")
  // Charts that share a range must be in one document.
  const bokehDocument = new Bokeh.Document()
  for (const chart of charts) bokehDocument.add_root(createFigure(chart))
  const elements = charts.map((_, index) => document.querySelector(`[data-chart="${index}"]`))
  return Bokeh.embed.add_document_standalone(bokehDocument, document.body, elements)
}
