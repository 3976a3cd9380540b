// What the timeline shows, and what it says about each line.

const familyOf = ({kind, cause}) => /look|glances/.test(cause) ? "distracted" : KINDS.indexOf(kind) < 3 ? "shut" : kind

function panelsOf(lines) {
  const {settings, limits, incidents, events} = TRIP, teal = "#0e7a78"
  const ofFamily = family => incidents.filter(i => familyOf(i) === family).toReversed().flatMap(i => {
    const bar = {...i, look: i.kind + (i.low_speed ? " hollow" : ""), href: `#${i.link}`, title: `${i.kind}, ${clock(i.start)}, ${length(i.duration_s)}`}
    return i.unavailable_s && family === "shut" ? [{...bar, look: `${i.kind} pale`}, {...bar, end: i.start + i.duration_s}] : bar
  })
  const ofKind = wanted => events.filter(([kind]) => kind === wanted).map(([, start, end]) => ({start, end}))
  const hasFace = TRIP.yawns != null, fastest = (lines.speed ?? []).reduce((most, speed) => speed < UNKNOWN && speed > most ? speed : most, 50)
  const top = 20 * Math.ceil(fastest / 20), shares = {height: 104, range: [0, 1], ticks: [0, 0.5, 1], unit: percent}
  const panels = [
    {
      title: "Incidents",
      note: ["Each bar is one, in the colour of its gravest alert: ", KINDS.map(kind => [badge(kind), " "]).flat(),
        incidents.some(i => i.low_speed) && "An outline is at low speed. ",
        incidents.some(i => i.unavailable_s && familyOf(i) === "shut") && "The pale part is time in which the eyes were lost from view."],
      lanes: [["Eyes shut", "shut"], ["Drowsy", "drowsy"], hasFace && ["Distracted", "distracted"], ["Unavailable", "unavailable"]]
        .filter(Boolean).map(([name, family]) => ({name, spans: ofFamily(family)})),
    },
    {
      title: "How open the eyes were",
      note: "100% is this driver's usual. Zoomed in, a narrow dip is a blink. Grey shading, in every chart, is time that was unavailable.",
      ...shares, curves: [["openness", teal]], limit: [limits.shut, `shut below ${percent(limits.shut)}`],
    },
    {
      title: "What the driver did",
      note: `A closure is eyes shut for ${limits.closure_s} s or more.` + (hasFace ? " Looking down and narrowed eyes, as in a laugh, are not closures." : " Only eyelids were measured."),
      lanes: [
        {name: "Closure", spans: ofKind("closure")},
        ...hasFace ? [{name: "Looked down", line: "lowered"}, {name: "Narrowed", line: "narrowed"}, {name: "Off the road", line: "away"}, {name: "Yawned", spans: ofKind("yawn")}] : [],
        ...ofKind("driver_change").length ? [{name: "New driver", spans: ofKind("driver_change")}] : [],
      ],
    },
    lines.score && {
      title: "Drowsiness score",
      note: "How much the last minute of blinking looks like a drowsy person's. It needs 10 s of visible eyes.",
      ...shares, curves: [["score", "#8a5a00"]], limit: [settings.drowsy_on, `drowsy above ${percent(settings.drowsy_on)}, if lids are heavy`],
    },
    lines.level && {
      title: "Drowsiness level",
      note: "How many of the last 5, 15, 30 and 60 s look drowsy: 0 is none, 1 or 2 a passing lapse, 4 all. It raises no alert by itself.",
      height: 62, range: [0, 4], ticks: [0, 2, 4], unit: String, curves: [["level", "#16202e"]],
    },
    lines.speed && {
      title: "Speed",
      note: "Where the line breaks, the speed is unknown and alerts stay on.",
      height: 90, range: [0, top], ticks: [0, top / 2, top], unit: speed => `${speed} km/h`, curves: [["speed", "#1553c4"]],
      limit: [settings.min_speed_kmh, `no alerts below ${settings.min_speed_kmh} km/h`],
    },
    lines.score && {
      title: "Chance of drowsiness, judged over the last", isExtra: true,
      note: "The score is the mean of the 30 s and 60 s lines. The level counts the lines above 50%.",
      ...shares, limit: [0.5, "adds a level"],
      curves: [[5, "#8cc3e8"], [15, "#2b86c5"], [30, "#b0479c"], [60, "#16202e"]].map(([s, colour]) => [`probability_${s}s`, colour, `${s} s`]),
    },
    lines.gaze_yaw && {
      title: "Gaze", isExtra: true,
      note: "In degrees from the line to the camera, which need not be the line to the road.",
      height: 120, range: [-70, 70], ticks: [-60, 0, 60], unit: angle => `${angle}°`,
      curves: [["gaze_yaw", "#1553c4", "to the picture's right"], ["gaze_pitch", "#b0479c", "up"]],
    },
  ].filter(Boolean)
  for (const panel of panels) {
    const keys = (panel.curves ?? []).map(([, colour, name]) => name && html("span", {class: "key", style: `--c:${colour}`}, name))
    if (panel.limit) keys.push(html("span", {class: "key limit"}, panel.limit[1]))
    // The table of incidents says the same to a screen reader.
    panel.drawing = svg("svg", {"aria-hidden": true})
    byId(panel.isExtra ? "more" : "chart").append(html("figure", {},
      html("figcaption", {}, html("h3", {}, panel.title, keys.map(key => [" ", key])), html("p", {class: "note"}, panel.note)), panel.drawing))
  }
  byId("more").hidden = !panels.some(panel => panel.isExtra)
  return panels
}
