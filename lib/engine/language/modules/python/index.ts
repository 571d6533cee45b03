/**
 * The modules that are written in Python. Like any script they obey the limits and can pause.
 * One is compiled, and its top level run, when a script in this process first imports it.
 */
import { defineModule } from "../../runtime";
import future from "./__future__.py?raw";
import forms from "./_forms.py?raw";
import records from "./_records.py?raw";
import abc from "./abc.py?raw";
import calendar from "./calendar.py?raw";
import collections from "./collections.py?raw";
import collectionsAbc from "./collections.abc.py?raw";
import contextlib from "./contextlib.py?raw";
import csv from "./csv.py?raw";
import dataclasses from "./dataclasses.py?raw";
import datetime from "./datetime.py?raw";
import enumerations from "./enum.py?raw";
import fractions from "./fractions.py?raw";
import functools from "./functools.py?raw";
import http from "./http.py?raw";
import io from "./io.py?raw";
import itertools from "./itertools.py?raw";
import random from "./random.py?raw";
import statistics from "./statistics.py?raw";
import string from "./string.py?raw";
import textwrap from "./textwrap.py?raw";
import time from "./time.py?raw";
import typing from "./typing.py?raw";
import urllibParse from "./urllib.parse.py?raw";
import uuid from "./uuid.py?raw";
import zoneinfo from "./zoneinfo.py?raw";

const SOURCES = {
  __future__: future,
  _forms: forms,
  _records: records,
  abc,
  calendar,
  collections,
  "collections.abc": collectionsAbc,
  contextlib,
  csv,
  dataclasses,
  datetime,
  enum: enumerations,
  fractions,
  functools,
  http,
  io,
  itertools,
  random,
  statistics,
  string,
  textwrap,
  time,
  typing,
  "urllib.parse": urllibParse,
  uuid,
  zoneinfo,
};

export const PYTHON_MODULES = Object.entries(SOURCES).map(([name, source]) =>
  defineModule({ name, doc: /^"""(.*)"""/.exec(source)?.[1] ?? "", only: "python", source }),
);
