import itertools
import math
import struct

import numpy as np

MAGIC = struct.pack("<I", 0xCED7230A)


def hits(batches, end=lambda labels, pad: len(labels) - pad):
    return [(predicted == labels)[: end(labels, pad)] for predicted, labels, pad in batches]


def records_of(data, header="<4xI4xfQ", step=lambda length: math.ceil(length / 4) * 4):
    while data:
        length, label, number = struct.unpack_from(header, data)
        yield number, label, data[32 : 8 + length]
        data = data[8 + step(length) :]


class parse_line:
    def right_by_strip(line):
        parts = line.strip().split("\t")
        return int(parts[0]), list(map(float, parts[1:-1])), parts[-1]

    def right_from_both_ends(line):
        number, _, rest = line[:-1].partition("\t")
        labels, _, path = rest.rpartition("\t")
        return [np.int64(number), np.array(labels.split(), np.float32), path]

    def wrong_split_on_spaces(line):
        number, *labels, path = line.split()
        return int(number), list(map(float, labels)), path

    def wrong_with_the_line_break(line):
        """Line break left on the path"""
        number, *labels, path = line.split("\t")
        return int(number), list(map(float, labels)), path

    def wrong_with_whole_labels(line):
        number, labels, path = parse_line.right_by_strip(line)
        return number, list(map(int, labels)), path

    def wrong_with_the_id_as_text(line):
        """The id is still text"""
        return line.split("\t")[0], *parse_line.right_by_strip(line)[1:]

    def wrong_with_a_float_id(line):
        """The id is a float"""
        return float(line.split("\t")[0]), *parse_line.right_by_strip(line)[1:]


class subtract_mean:
    def right_converted_last(batch, mean):
        return (batch - np.array(mean)[None, :, None, None]).astype("float32")

    def right_by_channels(batch, mean):
        out = batch.astype(np.float32)
        for channel in range(3):
            out[:, channel] -= mean[channel]
        return out

    def wrong_in_float64(batch, mean):
        """Result is float64"""
        return batch.astype(np.float32) - np.reshape(mean, (3, 1, 1))

    def wrong_in_uint8(batch, mean):
        """Subtracted in uint8"""
        return (batch - np.array(mean, np.uint8).reshape(3, 1, 1)).astype(np.float32)

    def wrong_along_the_width(batch, mean):
        return batch - np.float32(mean)

    def wrong_with_whole_means(batch, mean):
        return (batch - np.array(mean, int).reshape(3, 1, 1)).astype(np.float32)


class accuracy:
    def right_by_joining(batches):
        return np.concatenate(hits(batches)).mean()

    def right_by_loops(batches):
        marks = [p[n] == t[n] for p, t, pad in batches for n in range(len(t) - pad)]
        return float(sum(marks)) / len(marks)

    def wrong_when_pad_is_zero(batches):
        """Full batches lost"""
        kept = hits(batches, lambda labels, pad: -pad)
        return sum(int(part.sum()) for part in kept) / sum(map(len, kept))

    def wrong_batch_by_batch(batches):
        """Mean of the batches' accuracies"""
        return np.mean([part.mean() for part in hits(batches)])

    def wrong_on_top_only(batches):
        right = sum((p == t).sum() for p, t, _ in batches)
        return right / sum(map(len, hits(batches)))

    def wrong_for_two_classes_only(batches):
        return 1 - np.concatenate([abs(p - t)[: len(t) - pad] for p, t, pad in batches]).mean()

    def wrong_in_per_cent(batches):
        return 100 * accuracy.right_by_joining(batches)


class shard:
    def right_by_ceil(records, num_parts, part_index):
        size = math.ceil(len(records) / num_parts)
        return records[size * part_index :][:size]

    def right_by_position(records, num_parts, part_index):
        size = -(-len(records) // num_parts)
        return [record for n, record in enumerate(records) if n // size == part_index]

    def wrong_with_always_one_more(records, num_parts, part_index):
        size = len(records) // num_parts + 1
        return records[size * part_index :][:size]

    def wrong_by_array_split(records, num_parts, part_index):
        return np.array_split(records, num_parts)[part_index].tolist()

    def wrong_in_turns(records, num_parts, part_index):
        """Records taken in turns"""
        return records[part_index::num_parts]


class padded_batches:
    def right_by_a_cycle(records, batch_size):
        endless, left = itertools.cycle(records), range(len(records), 0, -batch_size)
        return [(list(itertools.islice(endless, batch_size)), max(batch_size - n, 0)) for n in left]

    def right_by_resize(records, batch_size):
        pad = -len(records) % batch_size
        rows = np.resize(records, len(records) + pad).reshape(-1, batch_size).tolist()
        return [(row, pad * (n == len(rows) - 1)) for n, row in enumerate(rows)]

    def wrong_once_round(records, batch_size):
        """Records reused only once"""
        parts = [records[n : n + batch_size] for n in range(0, len(records), batch_size)]
        return [(p + records[: batch_size - len(p)], batch_size - len(p)) for p in parts]

    def wrong_with_pad_on_every_batch(records, batch_size):
        batches = padded_batches.right_by_a_cycle(records, batch_size)
        return [(batch, batches[-1][1]) for batch, _ in batches]

    def wrong_in_place(records, batch_size):
        """Input changed in place"""
        batches = padded_batches.right_by_a_cycle(records, batch_size)
        records[:] = [record for batch, _ in batches for record in batch]
        return batches


class read_records:
    def right_by_cutting(data):
        return list(records_of(data))

    def right_field_by_field(data):
        found, at = [], 0
        while at != len(data):
            end = at + 8 + int.from_bytes(data[at + 4 : at + 8], "little")
            (label,) = struct.unpack("<f", data[at + 12 : at + 16])
            (number,) = struct.unpack("<q", data[at + 16 : at + 24])
            found.append([number, label, data[at + 32 : end]])
            at = (end + 3) & ~3
        return found

    def wrong_without_the_zeros(data):
        return list(records_of(data, step=int))

    def wrong_with_always_some_zeros(data):
        return list(records_of(data, step=lambda length: length + 4 - length % 4))

    def wrong_with_a_short_id(data):
        return list(records_of(data, "<4xI4xfI"))

    def wrong_with_one_byte_of_length(data):
        return list(records_of(data, "<4xB7xfQ"))

    def wrong_with_whole_labels(data):
        return [(number, int(label), picture) for number, label, picture in records_of(data)]

    def wrong_stripped(data):
        return [(n, label, picture.rstrip(b"\0")) for n, label, picture in records_of(data)]

    def wrong_split_on_the_magic_number(data):
        return [next(records_of(MAGIC + piece)) for piece in data.split(MAGIC)[1:]]
