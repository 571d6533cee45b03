"""Months and weeks. Names are in English."""

import datetime as _datetime

MONDAY, TUESDAY, WEDNESDAY, THURSDAY, FRIDAY, SATURDAY, SUNDAY = range(7)
January, February = 1, 2
EPOCH = 1970

error = ValueError
mdays = [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
day_name = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()
day_abbr = [name[:3] for name in day_name]
month_name = [""] + [_datetime.date(2001, number, 1).strftime("%B") for number in range(1, 13)]
month_abbr = [name[:3] for name in month_name]


class IllegalMonthError(ValueError):
    """Raised for a month outside 1 to 12."""

    def __init__(self, month):
        self.month = month

    def __str__(self):
        return f"bad month number {self.month!r}; must be 1-12"


class IllegalWeekdayError(ValueError):
    """Raised for a weekday outside 0 to 6."""

    def __init__(self, weekday):
        self.weekday = weekday

    def __str__(self):
        return f"bad weekday number {self.weekday!r}; must be 0 (Monday) to 6 (Sunday)"


def isleap(year):
    """Whether the year has a 29 February."""
    return year % 400 == 0 if year % 100 == 0 else year % 4 == 0


def leapdays(y1, y2):
    """The number of leap years from y1 up to, and not including, y2."""

    def before(year):
        return (year - 1) // 4 - (year - 1) // 100 + (year - 1) // 400

    return before(y2) - before(y1)


def weekday(year, month, day):
    """The day of the week, from 0 for Monday."""
    # The calendar repeats every 400 years, which brings any year within datetime's range.
    return _datetime.date(2000 + year % 400, month, day).weekday()


def monthrange(year, month):
    """The weekday of the month's first day, and its number of days."""
    if not 1 <= month <= 12:
        raise IllegalMonthError(month)
    return weekday(year, month, 1), mdays[month] + (month == 2 and isleap(year))


def timegm(tuple):
    """The seconds since 1970 of a time tuple in UTC."""
    year, month, day, hour, minute, second = tuple[:6]
    days = (_datetime.date(year, month, 1) - _datetime.date(EPOCH, 1, 1)).days + day - 1
    return days * 86_400 + hour * 3600 + minute * 60 + second


def _in_rows(items, size):
    items = list(items)
    return [items[at : at + size] for at in range(0, len(items), size)]


class Calendar:
    """Lays months out in whole weeks that start on firstweekday."""

    def __init__(self, firstweekday=0):
        self.firstweekday = firstweekday

    def getfirstweekday(self):
        """The weekday that weeks start on."""
        return self._first % 7

    def setfirstweekday(self, firstweekday):
        """Sets the weekday that weeks start on."""
        self._first = firstweekday

    firstweekday = property(getfirstweekday, setfirstweekday)

    def iterweekdays(self):
        """The weekday numbers of one week."""
        return ((self.firstweekday + at) % 7 for at in range(7))

    def itermonthdays4(self, year, month):
        """The year, month, day and weekday of each day in the month's weeks."""
        first, length = monthrange(year, month)
        lead = (first - self.firstweekday) % 7
        before = (year, month - 1) if month > 1 else (year - 1, 12)
        after = (year, month + 1) if month < 12 else (year + 1, 1)
        for day in range(1 - lead, length + 1 + -(lead + length) % 7):
            if day < 1:
                fields = (*before, monthrange(*before)[1] + day)
            else:
                fields = (year, month, day) if day <= length else (*after, day - length)
            yield (*fields, (first + day - 1) % 7)

    def itermonthdays3(self, year, month):
        """The year, month and day of each day in the month's weeks."""
        return (fields[:3] for fields in self.itermonthdays4(year, month))

    def itermonthdays2(self, year, month):
        """The day and weekday of each day in the month's weeks. Outside the month, the day is 0."""
        days = self.itermonthdays4(year, month)
        return ((day if its_month == month else 0, weekday) for _, its_month, day, weekday in days)

    def itermonthdays(self, year, month):
        """Each day in the month's weeks. Outside the month, it is 0."""
        return (day for day, _ in self.itermonthdays2(year, month))

    def itermonthdates(self, year, month):
        """Each date in the month's weeks."""
        return (_datetime.date(*fields) for fields in self.itermonthdays3(year, month))

    def monthdatescalendar(self, year, month):
        """The month's weeks, as lists of dates."""
        return _in_rows(self.itermonthdates(year, month), 7)

    def monthdays2calendar(self, year, month):
        """The month's weeks, as lists of days with their weekdays."""
        return _in_rows(self.itermonthdays2(year, month), 7)

    def monthdayscalendar(self, year, month):
        """The month's weeks, as lists of days."""
        return _in_rows(self.itermonthdays(year, month), 7)

    def yeardatescalendar(self, year, width=3):
        """Rows of width months, each as monthdatescalendar gives it."""
        return _in_rows((self.monthdatescalendar(year, month) for month in range(1, 13)), width)

    def yeardays2calendar(self, year, width=3):
        """Rows of width months, each as monthdays2calendar gives it."""
        return _in_rows((self.monthdays2calendar(year, month) for month in range(1, 13)), width)

    def yeardayscalendar(self, year, width=3):
        """Rows of width months, each as monthdayscalendar gives it."""
        return _in_rows((self.monthdayscalendar(year, month) for month in range(1, 13)), width)


class TextCalendar(Calendar):
    """A Calendar that draws a month as plain text."""

    def formatweek(self, theweek, width):
        """One week's line."""
        return " ".join(f"{day or '':>2}".center(width) for day, _ in theweek)

    def formatweekheader(self, width):
        """The line of weekday names."""
        names = day_name if width >= 9 else day_abbr
        return " ".join(names[day][:width].center(width) for day in self.iterweekdays())

    def formatmonthname(self, theyear, themonth, width, withyear=True):
        """The month's title."""
        return (month_name[themonth] + (f" {theyear}" if withyear else "")).center(width)

    def formatmonth(self, theyear, themonth, w=0, l=0):
        """The month, with columns w wide and l lines for each week."""
        width = max(w, 2)
        weeks = self.monthdays2calendar(theyear, themonth)
        lines = [self.formatmonthname(theyear, themonth, 7 * width + 6), self.formatweekheader(width)]
        lines += [self.formatweek(week, width) for week in weeks]
        return "".join(line.rstrip() + "\n" * max(l, 1) for line in lines)

    def prmonth(self, theyear, themonth, w=0, l=0):
        """Prints the month."""
        print(self.formatmonth(theyear, themonth, w, l), end="")


_default = TextCalendar()

firstweekday = _default.getfirstweekday
monthcalendar = _default.monthdayscalendar
weekheader = _default.formatweekheader
month = _default.formatmonth
prmonth = _default.prmonth


def setfirstweekday(firstweekday):
    """Sets the weekday that this module's functions start weeks on."""
    if not MONDAY <= firstweekday <= SUNDAY:
        raise IllegalWeekdayError(firstweekday)
    _default.firstweekday = firstweekday
