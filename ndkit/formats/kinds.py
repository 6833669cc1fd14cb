"""Telling what kind of file something is, before any of it is decoded."""

import os
import re

PICTURES = frozenset(
    "jpg jpeg jpe jfif mpo png gif bmp tif tiff webp avif heic heif pbm pgm ppm pnm".split()
)
ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".7z", ".rar")
DATASETS = tuple(".pkl .pkl.gz .pickle .pickle.gz .p .h5 .hdf5 .npz .npy .rec .lst".split())
NOT_A_PICTURE = "it is not a picture"
OTHER_PICTURE = "ndkit cannot read this kind of picture; convert it to JPEG or PNG"

# A camera's raw file starts as a TIFF does, but only its thumbnail would be decoded.
_OTHER_PICTURES = "dng cr2 cr3 nef arw orf raf rw2 pef srw psd svg jp2 jxl dcm tga exr"
_BY_NAME = {
    **dict.fromkeys(_OTHER_PICTURES.split(), OTHER_PICTURE),
    **dict.fromkeys("txt csv tsv json xml md mat".split(), NOT_A_PICTURE),  # often one per picture
    **dict.fromkeys("bak tmp part crdownload".split(), "it is a backup or an unfinished download"),
}
_STARTS = re.compile(
    rb"\xff\xd8\xff|\x89PNG\r\n|GIF8[79]a|BM.{12}[\x0c-\x7c]\0\0\0|II[*+]\0|MM\0[*+]|RIFF....WEBP"
    rb"|P[1-6]\s+(#|\d+\s+\d)|....ftyp(avif|hei[cxms]|hevc|mif1|msf1)",
    re.DOTALL,
)


def why_no_picture(file: "os.PathLike[str]") -> str:
    """Why a file is not a picture; "" if it is named as one, or else starts as one does."""
    path = os.fspath(file)
    suffix = path.rpartition(".")[2].lower()
    if suffix in PICTURES:
        return ""
    if suffix in _BY_NAME:
        return _BY_NAME[suffix]
    if is_archive(path):
        return "it is an archive; unzip it"
    try:
        with open(path, "rb", buffering=0) as opened:  # noqa: PTH123
            return "" if starts_as_a_picture(opened.read(32)) else NOT_A_PICTURE
    except OSError as error:
        return f"it cannot be read ({error.strerror})"


def starts_as_a_picture(data: bytes) -> bool:
    """Whether these are the first bytes of a picture file of a kind that ndkit knows."""
    return bool(_STARTS.match(data))


def is_archive(name: str) -> bool:
    """Whether it is named as a .zip or the like."""
    return name.lower().endswith(ARCHIVES)
