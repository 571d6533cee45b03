/**
 * The modules that are written in Python. Like any script they obey the limits and can pause.
 * One is compiled, and its top level run, when a script in this process first imports it.
 */
import { defineModule } from "../../runtime";
import future from "./__future__.py?raw";
import containers from "./_containers.py?raw";
import fileProtocol from "./_file_protocol.py?raw";
import forms from "./_forms.py?raw";
import ipText from "./_ip_text.py?raw";
import records from "./_records.py?raw";
import streams from "./_streams.py?raw";
import wrappers from "./_wrappers.py?raw";
import xmlPaths from "./_xml_paths.py?raw";
import xmlTree from "./_xml_tree.py?raw";
import xmlWriter from "./_xml_writer.py?raw";
import zipRecords from "./_zip_records.py?raw";
import abc from "./abc.py?raw";
import binascii from "./binascii.py?raw";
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
import gzip from "./gzip.py?raw";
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
import struct from "./struct.py?raw";
import textwrap from "./textwrap.py?raw";
import time from "./time.py?raw";
import traceback from "./traceback.py?raw";
import typing from "./typing.py?raw";
import urllibParse from "./urllib.parse.py?raw";
import uuid from "./uuid.py?raw";
import elementTree from "./xml.etree.ElementTree.py?raw";
import zipfile from "./zipfile.py?raw";
import zlib from "./zlib.py?raw";
import zoneinfo from "./zoneinfo.py?raw";

const SOURCES = {
  __future__: future,
  _containers: containers,
  _file_protocol: fileProtocol,
  _forms: forms,
  _ip_text: ipText,
  _records: records,
  _streams: streams,
  _wrappers: wrappers,
  _xml_paths: xmlPaths,
  _xml_tree: xmlTree,
  _xml_writer: xmlWriter,
  _zip_records: zipRecords,
  abc,
  binascii,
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
  gzip,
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
  struct,
  textwrap,
  time,
  traceback,
  typing,
  "urllib.parse": urllibParse,
  uuid,
  "xml.etree.ElementTree": elementTree,
  zipfile,
  zlib,
  zoneinfo,
};

export const PYTHON_MODULES = Object.entries(SOURCES).map(([name, source]) =>
  defineModule({ name, doc: /^"""(.*)"""/.exec(source)?.[1] ?? "", only: "python", source }),
);
