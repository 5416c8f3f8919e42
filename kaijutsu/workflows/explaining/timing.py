"""The one clock of picture and sound.

A frame of video lasts exactly two packets of AAC. So a beat is a whole number of both, beats that were encoded apart
can be joined without encoding them again, and no rounding adds up along the way. That gives 23.44 frames a second.
"""

RATE = 48_000
PACKET = 1024
FRAME = 2 * PACKET
FRAME_RATE = f"{RATE}/{FRAME}"

# The silence before and after each narration, in samples.
LEAD = RATE // 4
TAIL = RATE * 35 // 100


def frames_for(samples: float) -> int:
    return round(samples / FRAME)


def seconds_of(frames: int) -> float:
    return frames * FRAME / RATE


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}:{rest:02}"
