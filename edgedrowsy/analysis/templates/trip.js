// A trip's page. An incident's row, its place on the chart and its clip lead to each other.

const {incidents, segments} = TRIP, blindShare = TRIP.blind_s / TRIP.driving_s || 0
incidents.forEach((incident, index) => Object.assign(incident, {id: `row-${index + 1}`, link: `incident-${index + 1}`}))
incidents.sort(gravestFirst)

byId("verdict").append(badge(TRIP.verdict))
byId("about").append([
  TRIP.start_time ? `${dateAndTime(TRIP.start_time, 16)} to ${clock(TRIP.start + TRIP.duration_s, 60)} (${zoneOf(TRIP.start_time)})` : "Start time unknown",
  length(TRIP.duration_s),
  TRIP.name + (segments.length > 1 ? ` and ${several(segments.length - 1, "more file")}` : ""),
].join(" · "))
if (blindShare > TRIP.limits.blind || TRIP.perclos == null) {
  const extent = TRIP.perclos == null ? "throughout" : `for ${length(TRIP.blind_s)} of ${length(TRIP.driving_s)} of driving (${percent(blindShare)})`
  fill(byId("blind"), {}, `Unavailable ${extent}. Nothing is known about the driver in that time.`).hidden = false
}
const alerts = incidents.filter(incident => !incident.low_speed).length, seen = value => TRIP.perclos == null ? null : value
showFigures(byId("figures"), [
  ["Driving", length(TRIP.driving_s), several(alerts, "alert")],
  ["Unavailable", length(TRIP.blind_s), `${percent(blindShare)} of the driving`, blindShare > TRIP.limits.blind],
  ["Closures", seen(TRIP.closures), TRIP.closures > 0 && `the longest ${length(TRIP.longest_closure_s)}`],
  ["Eyes shut", seen(percent(TRIP.perclos)), "of the time (PERCLOS)"],
  ["Blinks a minute", TRIP.blinks_per_minute?.toFixed(1), TRIP.mean_blink_s && `${TRIP.mean_blink_s.toFixed(2)} s on average`],
  ["Yawns", TRIP.yawns],
  ["Highest level", TRIP.highest_level, "of 4"],
])
showMeanings(TRIP.settings)

const pictured = incidents.filter(incident => incident.picture).length, has = name => incidents.some(incident => incident[name] != null)
const inFile = incident => `${incident.file_time} in ${incident.file.split("/").pop()}`
const when = incident => incident.start_time ? dateAndTime(incident.start_time) : clock(incident.start)
const rows = table(byId("incidents"), {
  name: "Incidents", size: 10, printed: Infinity, sorted: INCIDENT.what,
  empty: TRIP.verdict === "no alert" ? "None." : "None in the time that could be watched.",
  columns: [
    INCIDENT.what,
    {head: "Began", wide: true, by: i => i.start, cell: i => [
      html("a", {href: `#${i.link}`, class: "whole", title: "Show it on the timeline"}, when(i)), (i.start_time || segments.length > 1) && small(inFile(i))]},
    INCIDENT.lasted,
    TRIP.drivers.length > 1 && {head: "Driver", by: i => i.driver, cell: i => i.driver ?? "unknown"},
    has("speed_kmh") && INCIDENT.speed,
    has("latitude") && INCIDENT.place,
    pictured && {head: "Clip", cell: i => i.picture && html("a", {href: `#${i.link}`}, html("img", {src: `${i.picture}.jpg`, alt: `The driver at ${clock(i.first_alert_at)}`}))},
    incidents.some(canBeMarked) && {head: "Your mark", wide: true, cell: markButtons},
  ],
})
rows.show(incidents)
if (incidents.length) {
  byId("labels").onclick = downloadMarks
  byId("labels").hidden = !incidents.some(canBeMarked)
  if (PICTURES && pictured && pictured < incidents.length) byId("pictured").append(`Only the gravest ${pictured} have a clip.`)
  countMarks()
}

const STARTS = {name: "its name", metadata: "its metadata", table: "its first row"}
segments.forEach((s, index) => s.seam_s = index && s.first_s + s.shift_s - segments[index - 1].end_s - segments[index - 1].shift_s)
const began = {head: "Begins", isNeutral: true, by: s => s.first_s + s.shift_s, cell: s => clock(s.first_s + s.shift_s)}
table(byId("files"), {
  name: "Files", size: 5, sorted: began,
  columns: [
    {head: "File", wide: true, cell: s => [s.name, s.warning && small(`Incomplete: ${s.warning}.`)]},
    began,
    {head: "Length", number: true, cell: s => length(s.end_s - s.first_s)},
    {head: "Start time from", cell: s => STARTS[s.start_from] ?? "nowhere"},
    segments.length > 1 && {head: "Before it", number: true, by: s => Math.abs(s.seam_s),
      cell: s => Math.abs(s.seam_s) > 0.35 && `${length(Math.abs(s.seam_s))} ${s.seam_s > 0 ? "not recorded" : "of overlap"}`},
  ],
}).show(segments)

function choose(incident, zoomTo) {
  byId("chosen").replaceChildren()
  fill(byId("chosen"), {},
    incident.picture && html("video", {src: `${incident.picture}.mp4`, poster: `${incident.picture}.jpg`, controls: "", muted: "", playsinline: "", preload: "metadata", "aria-label": "The driver around this alert"}),
    html("div", {},
      html("p", {}, INCIDENT.what.cell(incident)),
      html("p", {}, html("b", {}, `${when(incident)}, for ${length(incident.duration_s)}`), small(inFile(incident) + (incident.low_speed ? "" : `. The ${incident.kind} alert came at ${clock(incident.alert_at)}.`))),
      html("p", {class: "bar screen"}, html("a", {href: `#${incident.id}`}, "Back to its row"), markButtons(incident)))).hidden = false
  zoomTo(incident)
}

unpack(TRIP.lines).then(lines => {
  const zoomTo = chart(lines, panelsOf(lines), (from, to, each_s) => {
    byId("shown").textContent = `${clock(from)} to ${clock(to)}.` + (each_s > 0.25 ? ` Lines are averaged over ${length(each_s)}; no bar is left out.` : "")
  })
  function follow(hash) {
    const incident = incidents.find(i => hash === `#${i.link}` || hash === `#${i.id}`)
    if (!incident) return
    rows.turnTo(incident)
    byId(incident.id).className = "chosen"
    const toRow = hash === `#${incident.id}`
    if (!toRow) choose(incident, zoomTo)
    byId(toRow ? incident.id : "chosen").focus({preventScroll: true})
    byId(toRow ? incident.id : "timeline").scrollIntoView({block: toRow ? "center" : "start"})
  }
  addEventListener("hashchange", () => follow(location.hash))
  // A link to where the address already points changes no hash.
  addEventListener("click", event => event.target.closest("a")?.getAttribute("href") === location.hash && follow(location.hash))
  follow(location.hash)
  document.body.dataset.ready = ""
})
