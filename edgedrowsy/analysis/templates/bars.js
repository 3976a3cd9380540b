// Alerts for each driving hour, as stacked bars.

const THIN_S = 600, MOST_DAYS = 92
const rate = value => value == null ? "no driving" : value.toFixed(value < 99.95 ? 1 : 0)

// The newest days, with the idle ones between them.
function daysOf(days) {
  const names = [...days.keys()].sort(), last = Date.parse(names.at(-1)), DAY = 864e5
  const shown = names.length && Math.min(Math.max((last - Date.parse(names[0])) / DAY + 1, 7), MOST_DAYS)
  return Array.from({length: shown}, (_, index) => new Date(last - (shown - 1 - index) * DAY).toISOString().slice(0, 10))
}

function drawBars(drawing, width, names, totals, label, choose) {
  const LEFT = 34, TOP = 22, BOTTOM = 160, step = (width - LEFT) / names.length
  const driven = names.map(name => totals.get(name)).filter(total => total?.rate != null), solid = driven.filter(total => total.driving_s >= THIN_S)
  // A minute's driving with one alert must not flatten every other bar.
  const most = Math.max(...solid.map(total => total.rate), 0) || Math.max(...driven.map(total => total.rate), 0) || 1
  const power = 10 ** Math.floor(Math.log10(most)), top = power * [1, 2, 3, 4, 6, 8, 10].find(times => times * power >= most * 0.999)
  const y = value => BOTTOM - Math.min(value / top, 1) * (BOTTOM - TOP), every = Math.ceil(44 / step)
  const says = total => `${total.name.length > 2 ? total.name : label(total.name)}: ${rate(total.rate)} an hour, ${several(total.alerts, "alert")} in ${length(total.driving_s)}`
  const highest = (solid.length ? solid : driven).reduce((a, b) => b.rate > a.rate ? b : a, {rate: 0})
  drawing.replaceChildren()
  fill(drawing, {viewBox: `0 0 ${width} 182`, "aria-label": highest.name ? `Highest at ${says(highest)}` : "No alerts"},
    svg("text", {x: 0, y: 10}, "Alerts for each driving hour"),
    [0, top / 2, top].map(value => [svg("path", {class: "grid", d: `M${LEFT},${y(value)}H${width}`}),
      svg("text", {x: LEFT - 6, y: y(value) + 4, "text-anchor": "end"}, String(+value.toPrecision(2)))]),
    names.map((name, index) => {
      const total = totals.get(name), left = LEFT + index * step, bar = Math.min(0.76 * step, 40)
      const piece = (kind, y, height) => svg("rect", {class: `mark ${kind}`, x: left + (step - bar) / 2, width: bar, y, height})
      let below = BOTTOM
      return [
        index % every === 0 && left + step / 2 < width - 16 && svg("text", {x: left + step / 2, y: 177, "text-anchor": "middle"}, label(name)),
        total?.rate != null && svg("g", {class: "column", opacity: total.driving_s < THIN_S && solid.length ? 0.4 : 1, onclick: () => choose(name)},
          svg("rect", {x: left, width: step, y: TOP, height: BOTTOM - TOP}), svg("title", {}, says(total)),
          !total.alerts && piece(total.blind > FLEET.blind ? "unavailable" : "no-alert", BOTTOM - 2, 2),
          total.kinds.map((number, kind) => {
            const height = (BOTTOM - y(total.rate)) * number / total.alerts
            return number > 0 && piece(KINDS[kind], below -= height, height)
          })),
      ]
    }))
}
