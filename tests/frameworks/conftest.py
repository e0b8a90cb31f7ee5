import os

os.environ["JAX_NUM_CPU_DEVICES"] = "2"
os.environ["TORCHINDUCTOR_CACHE_DIR"] = os.environ.get("TEST_TMPDIR", "/tmp") + "/inductor"
