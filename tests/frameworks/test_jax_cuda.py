"""The CUDA handler, on the fake device."""

import ctypes
from pathlib import Path

import jax
import numpy as np
import pytest
from calls import EVERY, calls, expected, is_random, operation
from numpy.testing import assert_allclose
from test_support import *

import thnn.build
import thnn.jax
from tests.cuda.python import fake_backend
