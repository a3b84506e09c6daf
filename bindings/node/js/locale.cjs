// toLocaleString and a small Intl. Separators and the order of a numeric date follow
// the locales below; words are English, and any other locale is written as en-US.
const native = require("./native.cjs");

/**
 * In a date pattern, a doubled letter has two digits. `between` parts the date from the time.
 * @typedef {{ group: string, point: string, date: string, between: string, hour: string, dayFirst?: boolean }} Locale
 */
const usual = { group: ",", point: ".", between: ", ", hour: "HH" };
/** @type {Record<string, Locale>} */
const locales = {
  en: { ...usual, date: "m/d/y", hour: "h" },
  "en-gb": { ...usual, date: "dd/mm/y", dayFirst: true },
  "en-ca": { ...usual, date: "y-mm-dd", hour: "h" },
  de: { ...usual, group: ".", point: ",", date: "d.m.y", dayFirst: true },
  fr: { ...usual, group: "\u202f", point: ",", date: "dd/mm/y", between: " ", dayFirst: true },
  sv: { ...usual, group: "\u00a0", point: ",", date: "y-mm-dd", between: " ", dayFirst: true },
  ja: { ...usual, date: "y/m/d", between: " ", hour: "H" },
  zh: { ...usual, date: "y/m/d", between: " " },
};

/** @param {string | string[] | undefined} wanted */
function localeOf(wanted) {
  const tag = `${[wanted].flat()[0]}`.toLowerCase();
  return locales[tag] ?? locales[tag.split("-")[0]] ?? locales.en;
}

/** Rounds half away from zero, by the decimal digits that the number prints with. @param {number} value @param {number} places */
function digitsOf(value, places) {
  const [mantissa, exponent] = value.toExponential().split("e");
  const digits = mantissa.replace(".", "");
  const kept = Number(exponent) + 1 + places;
  const rounded = BigInt(digits.padEnd(kept, "0").slice(0, Math.max(kept, 0))) + (digits[kept] >= "5" ? 1n : 0n);
  return `${rounded}`.padStart(places + 1, "0");
}

/** @type {Record<string, string>} */
const currencySigns = { USD: "$", EUR: "€", GBP: "£", JPY: "¥" };

/** @param {number | bigint} value @param {string | string[]} [wanted] @param {Intl.NumberFormatOptions} [options] */
function formatNumber(value, wanted, options = {}) {
  const locale = localeOf(wanted);
  const { style, currency = "" } = options;
  let size = Math.abs(Number(value)) * (style === "percent" ? 100 : 1);
  const sign = value < 0 || Object.is(value, -0) ? "-" : "";
  if (!Number.isFinite(size)) return Number.isNaN(size) ? "NaN" : `${sign}∞`;

  let unit = style === "percent" ? "%" : "";
  let places = style === "currency" ? (currency === "JPY" ? 0 : 2) : style === "percent" ? 0 : 3;
  let fewest = style === "currency" ? places : 0;
  if (options.notation === "compact") {
    for (const larger of "KMBT") if (size >= 999.5) [size, unit] = [size / 1000, larger];
    [fewest, places] = [0, size < 10 ? 1 : 0];
  }
  if (options.maximumSignificantDigits)
    [size, fewest, places] = [Number(size.toPrecision(options.maximumSignificantDigits)), 0, 20];
  places = options.maximumFractionDigits ?? Math.max(places, options.minimumFractionDigits ?? 0);
  fewest = options.minimumFractionDigits ?? Math.min(fewest, places);

  const digits =
    typeof value === "bigint" && !unit ? `${value}`.replace("-", "") + "0".repeat(places) : digitsOf(size, places);
  let whole = digits.slice(0, digits.length - places).padStart(options.minimumIntegerDigits ?? 1, "0");
  const fraction = digits
    .slice(digits.length - places)
    .replace(/0+$/, "")
    .padEnd(fewest, "0");
  if (options.useGrouping !== false) whole = whole.replace(/\B(?=(\d{3})+$)/g, locale.group);
  const text = whole + (fraction && locale.point + fraction) + unit;
  if (style !== "currency") return sign + text;
  const symbol = currencySigns[currency];
  return locale.point === ","
    ? `${sign}${text}\u00a0${symbol ?? currency}`
    : sign + (symbol ?? `${currency}\u00a0`) + text;
}

const months = "January February March April May June July August September October November December".split(" ");
const weekdays = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
const wholeDate = /** @type {const} */ ({ year: "numeric", month: "numeric", day: "numeric" });
const wholeTime = /** @type {const} */ ({ hour: "numeric", minute: "numeric", second: "numeric" });
/** @type {Record<string, Intl.DateTimeFormatOptions>} */
const dateStyles = {
  short: { ...wholeDate, year: "2-digit" },
  medium: { ...wholeDate, month: "short" },
  long: { ...wholeDate, month: "long" },
  full: { ...wholeDate, month: "long", weekday: "long" },
};

/** @param {number} value @param {boolean} padded */
const twoDigits = (value, padded) => `${value}`.padStart(padded ? 2 : 1, "0");
/** @param {string} name @param {string | undefined} width */
const spelt = (name, width) => width && name.slice(0, { narrow: 1, short: 3 }[width]);

/** @param {Date} wall whose UTC fields are the local ones @param {Locale} locale @param {Intl.DateTimeFormatOptions} options */
function datePart(wall, locale, { weekday, year, month, day }) {
  const yearText = year && `${wall.getUTCFullYear()}`.slice(year === "2-digit" ? -2 : 0);
  const number = (/** @type {number} */ value, /** @type {string | undefined} */ width, /** @type {string} */ letter) =>
    width && twoDigits(value, width === "2-digit" || locale.date.includes(letter + letter));
  let text;
  if (month === "long" || month === "short" || month === "narrow") {
    const [name, dayText] = [
      spelt(months[wall.getUTCMonth()], month),
      day && twoDigits(wall.getUTCDate(), day === "2-digit"),
    ];
    text = (
      locale.dayFirst ? [dayText, name, yearText] : [name, dayText && yearText ? `${dayText},` : dayText, yearText]
    )
      .filter(Boolean)
      .join(" ");
  } else {
    /** @type {Record<string, string | undefined>} */
    const fields = {
      y: yearText,
      m: number(wall.getUTCMonth() + 1, month, "m"),
      d: number(wall.getUTCDate(), day, "d"),
    };
    const separator = locale.date.replace(/\w/g, "")[0];
    text = locale.date
      .split(separator)
      .map((field) => fields[field[0]])
      .filter(Boolean)
      .join(separator);
  }
  return [spelt(weekdays[wall.getUTCDay()], weekday), text].filter(Boolean).join(", ");
}

/** @param {Date} wall @param {Locale} locale @param {Intl.DateTimeFormatOptions} options */
function timePart(wall, locale, { hour, minute, second, hour12, hourCycle }) {
  const twelve = hour12 ?? (hourCycle ? hourCycle === "h12" : locale.hour === "h");
  const hours = wall.getUTCHours();
  const fields = [
    hour && twoDigits(twelve ? hours % 12 || 12 : hours, hour === "2-digit" || (!twelve && locale.hour !== "H")),
    minute && twoDigits(wall.getUTCMinutes(), true),
    second && twoDigits(wall.getUTCSeconds(), true),
  ];
  return fields.filter(Boolean).join(":") + (hour && twelve ? (hours < 12 ? " AM" : " PM") : "");
}

/**
 * @param {Date | number} date @param {string | string[] | undefined} wanted @param {Intl.DateTimeFormatOptions | undefined} given
 * @param {object} fallback The fields to show if given names none that count. @param {string[]} counted
 */
function formatDate(date, wanted, given, fallback, counted) {
  if (Number.isNaN(Number(date))) return "Invalid Date";
  const timeStyle = given?.timeStyle && {
    ...wholeTime,
    second: given.timeStyle === "short" ? undefined : wholeTime.second,
  };
  let options = { ...dateStyles[given?.dateStyle ?? ""], ...timeStyle, ...given };
  if (!counted.some((field) => Reflect.get(options, field))) options = { ...options, ...fallback };
  const [locale, zone] = [localeOf(wanted), native.zoneAt(Number(date), options.timeZone)];
  const wall = new Date(Number(date) + zone.offsetMs);
  const parts = [datePart(wall, locale, options), timePart(wall, locale, options)].filter(Boolean);
  return (
    parts.join(options.month === "long" ? " at " : locale.between) +
    (options.timeZoneName ? ` ${zone.abbreviation}` : "")
  );
}

const dateFields = ["weekday", ...Object.keys(wholeDate)];
const timeFields = Object.keys(wholeTime);

/** @param {object} fallback @param {string[]} counted */
const dateMethod = (fallback, counted) =>
  /** @this {Date} @param {string} [wanted] @param {Intl.DateTimeFormatOptions} [options] */
  function (wanted, options) {
    return formatDate(this, wanted, options, fallback, counted);
  };

/** @this {number | bigint} @param {string} [wanted] @param {Intl.NumberFormatOptions} [options] */
function numberMethod(wanted, options) {
  return formatNumber(this.valueOf(), wanted, options);
}

// These are plain functions because Intl's constructors may be called without new.

/** @param {string} [wanted] @param {Intl.NumberFormatOptions} [options] */
function NumberFormat(wanted, options) {
  return { format: (/** @type {number} */ value) => formatNumber(value, wanted, options) };
}

/** @param {string} [wanted] @param {Intl.DateTimeFormatOptions} [options] */
function DateTimeFormat(wanted, options) {
  return {
    format: (date = Date.now()) => formatDate(date, wanted, options, wholeDate, [...dateFields, ...timeFields]),
    resolvedOptions: () => ({
      locale: wanted ?? "en-US",
      ...options,
      timeZone: native.zoneAt(0, options?.timeZone).name,
    }),
  };
}

/** @param {string} [wanted] @param {Intl.CollatorOptions} [options] */
function Collator(wanted, options) {
  return { compare: (/** @type {string} */ a, /** @type {string} */ b) => `${a}`.localeCompare(b, wanted, options) };
}

module.exports = {
  Intl: { Collator, DateTimeFormat, NumberFormat },
  Number: { toLocaleString: numberMethod },
  BigInt: { toLocaleString: numberMethod },
  Date: {
    toLocaleString: dateMethod({ ...wholeDate, ...wholeTime }, [...dateFields, ...timeFields]),
    toLocaleDateString: dateMethod(wholeDate, dateFields),
    toLocaleTimeString: dateMethod(wholeTime, timeFields),
  },
};
