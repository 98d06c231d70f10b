"""One small table, saved in each format by that format's own library."""

import gzip
import struct

import h5py
import numpy as np
import pandas as pd
from PIL import Image
from scipy import io, sparse
from scipy.io import wavfile
from sklearn.datasets import dump_svmlight_file

VALUES = np.array([[3, 0, 7], [0, 250, 1], [9, 4, 0], [2, 2, 8]], np.uint8)
FRAME = pd.DataFrame(VALUES, columns=["a", "b", "c"])


def save_hdf5(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("group/values", data=VALUES, compression="gzip")


def save_mat73(path, **arrays):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, values in (arrays or {"X": VALUES}).items():
            file.create_dataset(name, data=values.T).attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")


def save_arff(path):
    header = "% remark\n@relation r\n" + "".join(f"@attribute {name} numeric\n" for name in FRAME)
    path.write_text(header + "@data\n" + FRAME.to_csv(header=False, index=False))


def idx_bytes(values, code=0x08):
    return struct.pack(f">HBB{values.ndim}I", 0, code, values.ndim, *values.shape) + values.tobytes()


SAVERS = {
    "table.csv": lambda path: FRAME.to_csv(path),
    "table.csv.bz2": lambda path: FRAME.to_csv(path, index=False),
    "table.xlsx": lambda path: FRAME.to_excel(path, startrow=2, startcol=1),
    "table.parquet": lambda path: FRAME.set_axis([5, 9, 2, 7]).to_parquet(path),
    "table.arff": save_arff,
    "array.npy": lambda path: np.save(path, np.asfortranarray(VALUES.astype(">f4"))),
    "array.npz": lambda path: np.savez_compressed(path, X=VALUES, y=[1, 2, 3, 5]),
    "sparse.npz": lambda path: sparse.save_npz(path, sparse.csc_array(VALUES)),
    "v4.mat": lambda path: io.savemat(path, {"X": VALUES}, format="4"),
    "v5.mat": lambda path: io.savemat(path, {"X": VALUES, "n": 4}, do_compression=True),
    "struct.mat": lambda path: io.savemat(path, {"s": {"t": {"X": sparse.csc_array(VALUES * 1.0)}, "n": 4}}),
    "v73.mat": save_mat73,
    "array.h5": save_hdf5,
    "array-ubyte.gz": lambda path: path.write_bytes(gzip.compress(idx_bytes(VALUES))),
    "array.idx": lambda path: path.write_bytes(idx_bytes(VALUES.astype(">i4"), 0x0C)),
    "sparse.svm": lambda path: dump_svmlight_file(VALUES * 1.0, [1, -1, 1, 1], str(path), zero_based=False),
    "sparse.mtx": lambda path: io.mmwrite(path, sparse.coo_array(VALUES * 1.0)),
    "sound.wav": lambda path: wavfile.write(path, 8000, VALUES.astype(np.int16)),
    "picture.png": lambda path: Image.fromarray(VALUES).save(path),
    "picture.tif": lambda path: Image.fromarray(VALUES.astype(np.uint16)).save(path),
}  # fmt: skip
