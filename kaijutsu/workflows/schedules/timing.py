"""Reads how people write times. The kernel works out the due times from what is read here."""

import re
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from kaijutsu.types.errors import UsageError
from kaijutsu.types.schedules import Calendar

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_CRON_HINT = 'give the minute, hour, day, month and weekday, as in "30 2 * * mon-fri", or a word such as @daily'
_SPAN = re.compile(r"([0-9]{1,8}) *(s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?|w|weeks?) *")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


def read_cron(text: str) -> Calendar:
    from cronsim import CronSim, CronSimError

    fields = _NICKNAMES.get(text.strip().lower(), text)
    try:
        if len(fields.split()) != 5:
            raise CronSimError("it does not have five fields")
        read = CronSim(fields, datetime.now(UTC))
        if CronSim.LAST_WEEKDAY in read.days:
            raise CronSimError("the day LW is not supported")
        if next(read, None) is None:
            raise CronSimError("no such day ever comes")
    except (CronSimError, ValueError, RecursionError) as error:
        raise UsageError(f'the cron "{text[:100]}" cannot be used: {error}', _CRON_HINT) from error

    def weekday(named: int | tuple[int, int]) -> str:
        if isinstance(named, int):
            return str(named % 7)
        return f"{named[0] % 7}{'L' if named[1] == CronSim.LAST else f'#{named[1]}'}"

    days = sorted(-1 if day == CronSim.LAST else day for day in read.days)
    weekdays = sorted(set(map(weekday, read.weekdays)))
    return Calendar(sorted(read.minutes), sorted(read.hours), days, sorted(read.months), weekdays, read.day_and)


def read_interval(text: str) -> timedelta:
    written = text.strip().lower()
    if not re.fullmatch(f"(?:{_SPAN.pattern}){{1,5}}", written):
        raise UsageError(f'"{text[:100]}" is not an interval', "write it like 90s, 30m, 1h30m, 1d or 2w")
    return timedelta(seconds=sum(int(count) * _SECONDS[unit[0]] for count, unit in _SPAN.findall(written)))


def in_words(seconds: float) -> str:
    unit, size = next(((u, size) for u, size in reversed(_SECONDS.items()) if seconds % size == 0), ("s", 1))
    return f"{seconds / size:.10g}{unit}"


def read_zone(name: str | None) -> ZoneInfo:
    """With no name, this machine's."""
    from tzlocal import get_localzone_name

    hint = "give --zone a name like Europe/Berlin, America/New_York or UTC"
    try:
        return ZoneInfo(name or get_localzone_name() or "")
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        said = f'"{name[:100]}" is not the name of a time zone' if name else "this machine's time zone has no name"
        raise UsageError(said, hint) from error


def read_time(text: str, zone: ZoneInfo) -> datetime:
    """A time of day alone is the next such."""
    try:
        if re.fullmatch(r"[0-9]{1,2}:[0-9]{2}", text):
            now = datetime.now(zone)
            today = datetime.combine(now.date(), time.fromisoformat(text.zfill(5)), zone)
            return (today if today > now else today + timedelta(days=1)).astimezone(UTC)
        given = datetime.fromisoformat(text)
        return (given if given.tzinfo else given.replace(tzinfo=zone)).astimezone(UTC)
    except (ValueError, OverflowError) as error:
        hint = 'write it like 03:00, "2027-03-01 03:00" or 2027-03-01T03:00:00Z'
        raise UsageError(f'"{text[:100]}" is not a time', hint) from error
