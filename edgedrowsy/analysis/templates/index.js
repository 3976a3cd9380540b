// The fleet's page. The filters are kept in its address, so that Back from a trip finds them again.

const form = byId("filters"), LITTLE_S = 3600
let shown, highestRate

function filter(values) {
  for (const [name, value] of Object.entries(values)) form.elements[name].value = value
  update()
}

const blindCell = ({blind}) => blind == null ? "–" : html("span", {class: blind > FLEET.blind ? "alarm" : null}, percent(blind))
const known = name => name === UNKNOWN ? null : name

function ranking(role, head) {
  const ranked = {head: "Alerts per driving hour", number: true, by: t => t.rate, cell: t => html("span", {class: "rate"},
    t.rate > 0 && t.driving_s < LITTLE_S && small("(< 1 h)"), html("b", {}, rate(t.rate)),
    html("span", {class: "meter"}, t.kinds.map((number, kind) => number > 0 && html("i", {class: KINDS[kind], style: `width:${100 * Math.min(t.rate / highestRate[role], 1) * number / t.alerts}%`}))))}
  const counted = (head, ...kinds) => {
    const by = t => kinds.reduce((sum, kind) => sum + t.kinds[KINDS.indexOf(kind)], 0)
    return {head, number: true, by, cell: t => kinds[0] === "distracted" && !t.hasFace ? "not measured" : count(by(t))}
  }
  return table(byId(`${role}s`), {name: `${head}s`, size: 10, printed: Infinity, sorted: ranked, empty: "None match.", columns: [
    {head, wide: true, by: t => t.name, cell: t => html("button", {class: "name", title: `Show only this ${role}`, onclick() {
      filter({[role]: t.name})
      form.elements[role].focus()
    }}, t.name)},
    ranked,
    {head: "Alerts", number: true, by: t => t.alerts, cell: t => count(t.alerts)},
    counted("Sleep or worse", "sleep", "unresponsive"), counted("Microsleep", "microsleep"), counted("Drowsy", "drowsy"), counted("Distracted", "distracted"),
    {head: "Unavailable", number: true, by: t => t.blind, cell: blindCell},
    {head: "Driving", number: true, by: t => t.driving_s, cell: t => length(t.driving_s)},
    {head: "Trips", number: true, by: t => t.trips, cell: t => count(t.trips)},
  ]})
}

const [hasDrivers, hasVehicles] = ["driver", "vehicle"].map(role => TRIPS.some(trip => known(trip[role])))
const who = hasDrivers && {head: "Driver", by: row => known(row.driver), cell: row => row.driver}
const gravest = {head: "Gravest", by: t => t.rank, cell: t => badge(t.worst)}
const tables = {
  drivers: ranking("driver", "Driver"),
  vehicles: ranking("vehicle", "Vehicle"),
  trips: table(byId("trips"), {name: "Trips", size: 20, printed: 40, sorted: gravest, empty: "None match.", columns: [
    {head: "Trip", wide: true, by: t => t.start_time ?? t.name, cell: t => [
      html("a", {href: t.href, class: t.start_time && "whole"}, t.start_time ? dateAndTime(t.start_time, 16) : t.name),
      t.incomplete && [" ", badge("incomplete", true)], t.start_time && small(t.name)]},
    gravest,
    {head: "Alert on for", number: true, by: t => t.worst_s, cell: t => t.worst !== "no alert" && length(t.worst_s)},
    who,
    hasVehicles && {head: "Vehicle", by: t => known(t.vehicle), cell: t => t.vehicle},
    {head: "Alerts", number: true, by: t => t.total.alerts, cell(t) {
      const slow = t.incidents.filter(i => i.low_speed && i.kind !== "unavailable").length
      return [count(t.total.alerts), slow > 0 && small(`+${slow} at low speed`)]
    }},
    {head: "Unavailable", number: true, by: t => t.total.blind, cell: t => blindCell(t.total)},
    {head: "Eyes shut", number: true, by: t => t.perclos, cell: t => t.perclos == null ? "not measured" : percent(t.perclos)},
    {head: "Driving", number: true, by: t => t.total.driving_s, cell: t => length(t.total.driving_s)},
  ]}),
  incidents: table(byId("incidents"), {name: "Incidents", size: 20, printed: 40, sorted: INCIDENT.what, empty: "None match.", columns: [
    INCIDENT.what,
    {head: "Began", wide: true, by: i => i.start_time, cell: i => html("a", {href: i.trip.href + (i.trip.is_old ? "" : `#incident-${i.number}`), class: i.start_time && "whole"},
      i.start_time ? dateAndTime(i.start_time) : `${i.file_time} in ${i.file}`)},
    INCIDENT.lasted,
    who,
    hasVehicles && {head: "Vehicle", by: i => known(i.trip.vehicle), cell: i => i.trip.vehicle},
    INCIDENTS.some(i => i.speed_kmh != null) && INCIDENT.speed,
    INCIDENTS.some(i => i.latitude != null) && INCIDENT.place,
  ]}),
}

const rounded = value => value == null ? null : +value.toFixed(3)
const totalRows = (name, rows) => [[name, "alerts_per_driving_hour", "alerts", ...KINDS, "driving_s", "unavailable_s", "trips"],
  ...rows.map(t => [known(t.name), rounded(t.rate), t.alerts, ...t.kinds, rounded(t.driving_s), rounded(t.blind_s), t.trips])]
const inOrder = totals => [...totals.values()].sort((a, b) => a.name < b.name ? -1 : 1)
const picked = (names, rows) => [names, ...rows.map(row => names.map(name => known(row[name])))]
const DOWNLOADS = {
  drivers: () => totalRows("driver", tables.drivers.rows()),
  vehicles: () => totalRows("vehicle", tables.vehicles.rows()),
  days: () => totalRows("day", inOrder(shown.days)),
  hours: () => totalRows("hour", inOrder(shown.hours)),
  trips: () => picked(["rank", "name", "start_time", "driver", "vehicle", "worst", "worst_s", "alerts", "driving_s", "unavailable_s", "perclos", "folder"],
    tables.trips.rows().map(t => ({...t, alerts: t.total.alerts, driving_s: rounded(t.total.driving_s), unavailable_s: rounded(t.total.blind_s)}))),
  incidents: () => picked([...FLEET.incident, "vehicle", "folder"], tables.incidents.rows().map(i => ({...i, vehicle: i.trip.vehicle, folder: i.trip.folder}))),
}
for (const [name, rows] of Object.entries(DOWNLOADS)) byId(`save-${name}`).onclick = () => download(`${name}-shown.csv`, rows())

const [byDay, byHour] = ["days", "hours"].map(id => byId(id).appendChild(svg("svg", {role: "img"})))
function drawCharts(paperWidth) {
  byId("charts").hidden = !shown.days.size
  if (!shown.days.size) return
  const width = paperWidth || Math.max(byDay.clientWidth, 200), hours = Array.from({length: 24}, (_, hour) => two(hour))
  drawBars(byDay, width, daysOf(shown.days), shown.days, day => day.slice(5), day => filter({from: day, to: day}))
  drawBars(byHour, width, hours, shown.hours, hour => `${hour}:00`, hour => filter({hour}))
}

function update() {
  const values = Object.fromEntries(new FormData(form)), set = Object.entries(values).filter(([, value]) => value)
  shown = totals(values)
  const {all, undated} = shown, days = [...shown.days.keys()].sort(), drawn = daysOf(shown.days)
  const ranked = totals => [...totals.values()].sort((a, b) => (b.rate ?? -1) - (a.rate ?? -1) || b.blind - a.blind)
  const drivers = ranked(shown.drivers), vehicles = ranked(shown.vehicles)
  const highest = rows => rows.find(t => t.driving_s >= LITTLE_S)?.rate || rows[0]?.rate
  highestRate = {driver: highest(drivers), vehicle: highest(vehicles)}
  Object.entries({drivers, vehicles, trips: shown.trips, incidents: shown.incidents}).forEach(([name, rows]) => tables[name].show(rows))
  byId("about").textContent = [
    several(all.trips, "trip") + (set.length ? ` of ${count(TRIPS.length)}` : ""),
    days.length && (days.length > 1 ? `${days[0]} to ${days.at(-1)}` : days[0]),
    ...set.map(([name, value]) => `${form.elements[name].labels[0].firstChild.data}: ${value}`),
  ].filter(Boolean).join(" · ")
  const asleep = all.kinds[KINDS.indexOf("sleep")] + all.kinds[KINDS.indexOf("unresponsive")]
  showFigures(byId("figures"), [
    ["Alerts per driving hour", rate(all.rate)],
    ["Alerts", count(all.alerts)],
    ["Sleep or worse", count(asleep), null, asleep > 0],
    ["Driving", length(all.driving_s)],
    ["Unavailable", all.blind == null ? null : percent(all.blind), "of the driving", all.blind > FLEET.blind],
  ])
  byId("key").replaceChildren()
  fill(byId("key"), {},
    days.length > 0 && [...[...KINDS, "no alert"].flatMap(kind => [badge(kind), " "]), `Pale bars rest on under ${length(THIN_S)} of driving, and may be cut off. `],
    days[0] < drawn[0] && `Only the newest ${MOST_DAYS} days are drawn. `,
    undated > 0 && `${several(undated, "trip")} with no start time cannot be shown by day or hour.`)
  drawCharts()
  history.replaceState(null, "", `#${new URLSearchParams(set)}`)
}

for (const [role, names] of [["driver", TRIPS.flatMap(t => t.hours.map(hour => hour.driver))], ["vehicle", TRIPS.map(t => t.vehicle)]]) {
  for (const name of [...new Set(names)].sort(collator.compare)) form.elements[role].add(new Option(name, name))
}
if (!hasDrivers) {
  byId("drivers").append(html("p", {class: "note"}, "To name drivers and vehicles, give analyze --roster or --folders."))
}
if (FLEET.problems.length) {
  const outcome = {head: "Outcome", by: ([, , failed]) => -failed, cell: ([, , failed]) => html("span", {class: failed ? "alarm whole" : "whole"}, failed ? "failed" : "passed over")}
  table(byId("problems"), {name: "Files", size: 5, printed: 40, sorted: outcome, columns: [
    {head: "File", wide: true, by: ([name]) => name, cell: ([name]) => name}, outcome, {head: "Why", wide: true, by: ([, why]) => why, cell: ([, why]) => why},
  ]}).show(FLEET.problems)
}
showMeanings(FLEET.settings)
form.oninput = update
form.onsubmit = event => event.preventDefault()
form.onreset = () => setTimeout(update)
// These links leave the address, and so the filters, alone.
for (const link of document.querySelectorAll("a[href^='#']")) link.onclick = event => {
  event.preventDefault()
  fill(byId(link.hash.slice(1)), {tabindex: -1}).focus({preventScroll: true})
  byId(link.hash.slice(1)).scrollIntoView()
}
addEventListener("resize", () => matchMedia("print").matches || drawCharts())
addEventListener("beforeprint", () => drawCharts(360))
addEventListener("afterprint", () => drawCharts())
filter(Object.fromEntries([...new URLSearchParams(location.hash.slice(1))].filter(([name]) => form.elements.namedItem(name))))
document.body.dataset.ready = ""
