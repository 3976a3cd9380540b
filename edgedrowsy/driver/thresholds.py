"""Every hand-set number between a measurement and a behaviour, with its reason.

Those that a user may want to change are in `alerts.settings`. Distances are in the eyelid unit, and
openness runs from this driver's shut (0) to their normal (1).
"""

# --- What is a reading at all ---
# No eye opens this far or reads this low: these are a tracker's spikes, or its mark for no face.
WIDEST_READING, LOWEST_READING = 15.0, -0.9
TYPICAL_OPEN = 4.0  # Assumed until a driver has been seen.

# --- Closures ---
SHUT_OPENNESS = 0.3  # The pupil is covered: PERCLOS's P70.
CLOSURE_S = 0.5  # Rested people's blinks are shorter.
# Lids parted a third of the way, with room for noise. Awake people hold them there too, to read
# the dashboard or to laugh, but not for this long without a blink.
DROOP_OPENNESS, DROOP_S = 0.42, 5.0
RECOVERED_OPENNESS = 0.5  # Ends a droop that has counted as shut, so that noise does not.
REOPENED_S = 0.2  # A shorter glimpse shows nothing of the road; one frame at 5 a second is as long.
REOPENED_SHARE = 0.5  # Of the time shut. Blinks in quick succession must not add up to a closure.
HELD_S = 9.0  # Shut time is remembered through this much doubt; by then `unavailable` is on.
LONGEST_SILENCE_S = 60.0  # After a longer gap in the frames, this may be another drive.

# --- Blinks: quick dips of the lids, as shares of the distance just before ---
DIP_START, DIP_DEPTH = 0.2, 0.33  # Of that distance, since a driver who looks down still blinks.
DIP_RECOVERY = 0.4  # Of the depth.
LEAST_DEPTH = 0.25  # Of the driver's range: noise on shut eyes is large only in proportion.
LEAST_DROP = 0.8  # The same in units, for where the range is not known to be this driver's.
DIP_FORGET_S = 0.3  # Lids that sink more slowly than this are following the gaze.
FULL_BLINK_OPENNESS = 0.05  # Lids that only hover about the shut level are not blinking.
# A sure blink proves the eyes open, so noise must never pass for one: it outlasts a frame at 30 a
# second, and leaves a steady level by this many median deviations, which is four sigma.
SURE_BLINK_S, SURE_BLINK_DEVIATIONS = 0.06, 6.0
SURE_BLINK_VOUCHES_S = 4.0  # With DROOP_S, lids that stop blinking raise an alert inside 10 s.
# One eye's blinks in a row, and the time without one by the other. Glare makes an eye flicker.
LONE_BLINKS, LONE_S = 4, 10.0
LONE_BLINK_SHARE = 0.35  # The other eye moves less than this share of the blinking one.

# --- The baseline ---
SAMPLE_EVERY_S = 0.1
OPEN_SHARE, OPEN_SAMPLES = 0.8, 3000  # The quantile, of five minutes.
SHUT_SHARE, SHUT_BLINKS = 0.3, 40  # Many blinks are partial, so the deepest ones count.
NARROWEST_RANGE = 1.5  # Keeps "open" apart from "shut", whatever has been learnt.
WIDEST_UNPROVEN = 8.0  # Until blinks bear it out, so that a spike cannot make open eyes shut.
PROVING_BLINKS = 3
# Light and posture move the open level by about a tenth. Lids far under it are drooping.
LOWEST_NORMAL, LOWEST_LESSON = 0.9, 0.6  # Of the highest level that blinks have borne out.
LESSON_AFTER_BLINK_S = 20.0  # Lids that have not blinked for longer may not be awake.
# How high "shut" can lie, as a share of "open". Our net reads shut eyes near 0, so there a blink
# that stops higher was partial. Landmark trackers read up to about half.
OWN_NET_SHUT_SHARE, OTHER_TRACKER_SHUT_SHARE = 0.15, 0.5
# Troughs a little above 0 come from quick blinks that fell between two frames; only troughs well
# above it show a tracker's floor. In between, they count in part.
PARTIAL_SHARE, FLOOR_SHARE = 0.15, 0.3
# The temporal model reads distances relative to the open level alone. Taking off a landmark
# tracker's shut level would stretch its noise and its blinks, until rested drivers looked drowsy.
# Only eyes that stay shut count from the shut level, so that sleep reads the same on any tracker.
SURELY_SHUT_S, WIDEST_RELATIVE = 1.0, 1.3

# --- Heavy lids, in distances relative to the open level. Chosen as docs/drowsiness.md says. ---
# Lids are heavy while well under where they have just stood, so that posture does not count.
HEAVY_LEVEL, TOP_SINKS, LOWEST_TOP = 0.7, 0.05, 0.75  # The second is for each second.
HEAVY_LAG_S = 0.2  # Smooths noise away, and most of a brisk blink.
HEAVY_WINDOW_S, HEAVY_LEAST_SEEN_S = 60.0, 45.0
# The limit is a share of that window. It holds from the first frame, until the driver has been seen
# for START_S; it then follows their heaviest minute so far, and that of their most rested drive.
FIRST_LIMIT, START_S = 0.19, 300.0
RISE_OVER_START, RISE_OVER_RESTED = 1.25, 2.5  # Other days differ in light and traffic too.
LOWEST_LIMIT = 0.07  # Or someone who stared for five minutes could never blink again.
REST_S = 900.0  # After a stop this long, a new drive begins.

# --- Signs of life ---
BLINKLESS_S = 60.0  # People who stare still twitch their lids sooner; a photograph never does.
# Sensor noise and the lids' own tremor move our net's readings by several times STILL_UNITS
# from sample to sample. A frozen picture moves them only when an encoder refreshes it, so it is
# frozen once STILL_SHARE of the last second or so stood still.
STILL_SAMPLE_S, STILL_UNITS, STILL_GAIN, STILL_SHARE = 0.19, 0.004, 0.2, 0.3

# --- The gaze ---
GAZE_SMOOTHING_S = 0.06
GLANCE_S = 0.25  # Lids on their way through a blink read as a look down, but for less than this.
GAZE_YAW_SHARE = 0.85  # Of `away_yaw_deg`. The rest is room for the net's error.
GAZE_BACK_DEG = 4.0  # About the net's error: a look at the very limit must not flicker.
EYES_REACH_DEG = 15.0  # With the head this far past its limit, the gaze cannot be on the road.

# --- The head ---
POSE_SAMPLE_S = 0.19
ROAD_SAMPLES = 600  # Two minutes.
FIRST_POSE_SAMPLES = 25  # The first pose's weight, so that a slow first turn cannot move the road.
STEADY_SAMPLES, CONFIRMED_SAMPLES = 8, 50  # That agree with the road: for 1.6 s, and for ten.
# Nobody drives this long without facing the road, so the camera or the first guess was off. The
# longer the pose has held, the longer it takes to give it up.
RELEARN_S = 20.0, 90.0
POSTURE_GAIN = 0.1  # The awake posture is that of the last two seconds or so.
# A bump, or putting on glasses, moves a head by less than this.
UPRIGHT_HEIGHTS, UPRIGHT_DEG = 0.2, 15.0

# --- Yawns: the lips' gap, in face heights. A broad laugh stays under the second. ---
MOUTH_OPEN, MOUTH_WIDE = 0.1, 0.16
YAWN_S, YAWN_WIDE_S, YAWN_DROPOUT_S = 1.5, 0.8, 0.5

# --- The vehicle ---
STANDSTILL_KMH = 2.0  # A satellite's speed wanders this much at rest.
DESERTED_S = 50.0  # At a standstill with nobody in view; until then they may have slumped.
