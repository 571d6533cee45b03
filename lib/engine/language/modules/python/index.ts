/**
 * The modules that are written in Python. Like any script they obey the limits and can pause.
 * One is compiled, and its top level run, when a script in this process first imports it.
 */
import { defineModule } from "../../runtime";
import future from "./__future__.py?raw";
import containers from "./_containers.py?raw";
import forms from "./_forms.py?raw";
import ipText from "./_ip_text.py?raw";
import records from "./_records.py?raw";
import wrappers from "./_wrappers.py?raw";
import abc from "./abc.py?raw";
import bisect from "./bisect.py?raw";
import calendar from "./calendar.py?raw";
import collections from "./collections.py?raw";
import collectionsAbc from "./collections.abc.py?raw";
import contextlib from "./contextlib.py?raw";
import copy from "./copy.py?raw";
import csv from "./csv.py?raw";
import dataclasses from "./dataclasses.py?raw";
import datetime from "./datetime.py?raw";
import difflib from "./difflib.py?raw";
import emailUtils from "./email.utils.py?raw";
import enumerations from "./enum.py?raw";
import fnmatch from "./fnmatch.py?raw";
import fractions from "./fractions.py?raw";
import functools from "./functools.py?raw";
import heapq from "./heapq.py?raw";
import http from "./http.py?raw";
import io from "./io.py?raw";
import ipaddress from "./ipaddress.py?raw";
import itertools from "./itertools.py?raw";
import logging from "./logging.py?raw";
import operator from "./operator.py?raw";
import pprint from "./pprint.py?raw";
import random from "./random.py?raw";
import secrets from "./secrets.py?raw";
import statistics from "./statistics.py?raw";
import string from "./string.py?raw";
import textwrap from "./textwrap.py?raw";
import time from "./time.py?raw";
import traceback from "./traceback.py?raw";
import typing from "./typing.py?raw";
import urllibParse from "./urllib.parse.py?raw";
import uuid from "./uuid.py?raw";
import zoneinfo from "./zoneinfo.py?raw";

const SOURCES = {
  __future__: future,
  _containers: containers,
  _forms: forms,
  _ip_text: ipText,
  _records: records,
  _wrappers: wrappers,
  abc,
  bisect,
  calendar,
  collections,
  "collections.abc": collectionsAbc,
  contextlib,
  copy,
  csv,
  dataclasses,
  datetime,
  difflib,
  "email.utils": emailUtils,
  enum: enumerations,
  fnmatch,
  fractions,
  functools,
  heapq,
  http,
  io,
  ipaddress,
  itertools,
  logging,
  operator,
  pprint,
  random,
  secrets,
  statistics,
  string,
  textwrap,
  time,
  traceback,
  typing,
  "urllib.parse": urllibParse,
  uuid,
  zoneinfo,
};

export const PYTHON_MODULES = Object.entries(SOURCES).map(([name, source]) =>
  defineModule({ name, doc: /^"""(.*)"""/.exec(source)?.[1] ?? "", only: "python", source }),
);
