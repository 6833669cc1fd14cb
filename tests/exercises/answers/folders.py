import os
import re

import numpy as np

EVERY_PIXEL = (0, 1, 2)


def matching(same, train, test):
    return [n for n, picture in enumerate(test) if any(same(picture, other) for other in train)]


def listed(root, classes, pattern=r"(?i)[^.].*\.(jpg|png)", where="*"):
    files = ((path, n) for n, name in enumerate(classes) for path in (root / name).glob(where))
    return {path.name: n for path, n in files if re.fullmatch(pattern, path.name)}


class to_pixels:
    def right_by_a_half(image):
        return ((np.clip(image, -1, 1) + 1) / 2 * 255 + 0.5).astype("uint8")

    def right_by_interp(image):
        return np.uint8(np.rint(np.interp(image, [-1, 1], [0, 255])))

    def wrong_truncated(image):
        """Not rounded"""
        return (image * 127.5 + 127.5).clip(0, 255).astype(np.uint8)

    def wrong_by_128(image):
        return (image * 128 + 128).round().clip(0, 255).astype(np.uint8)

    def wrong_dtype(image):
        return (image * 127.5 + 127.5).round().clip(0, 255)

    def wrong_in_place(image):
        """Input changed in place"""
        image[image > 1] = 1
        return to_pixels.right_by_a_half(image)


class find_leaks:
    def right_by_loops(train, test):
        return matching(np.array_equal, train, test)

    def right_at_once(train, test):
        return np.where((test[:, None] == train[None]).all(axis=(2, 3, 4)).any(axis=1))[0]

    def wrong_by_sums(train, test):
        """Sums compared, not pixels"""
        return matching(lambda a, b: a.sum() == b.sum(), train, test)

    def wrong_by_means(train, test):
        """Sums compared, not pixels"""
        return matching(lambda a, b: a.mean() == b.mean(), train, test)

    def wrong_by_in(train, test):
        """One equal pixel is not a leak"""
        return [n for n, picture in enumerate(test) if picture in train]

    def wrong_by_the_first_row(train, test):
        return matching(lambda a, b: (a[0] == b[0]).all(), train, test)

    def wrong_by_the_first_channel(train, test):
        return matching(lambda a, b: (a[..., 0] == b[..., 0]).all(), train, test)

    def wrong_from_several_pictures(train, test):
        return [n for n, picture in enumerate(test) if (picture == train).any(axis=0).all()]

    def wrong_in_a_sets_order(train, test):
        pairs = ((n, a, b) for b in train for n, a in enumerate(test))
        return list({n for n, a, b in pairs if (a == b).all()})

    def wrong_for_a_second_copy(train, test):
        where = {picture.tobytes(): n for n, picture in enumerate(test)}
        return sorted({where[p.tobytes()] for p in train if p.tobytes() in where})


class label_files:
    def right_by_a_pattern(root, classes):
        return listed(root, classes)

    def right_by_walking(root, classes):
        found = {}
        for folder in os.scandir(root):
            for file in os.scandir(folder) if folder.name in classes else []:
                if file.name[0] != "." and file.name.upper().endswith((".JPG", ".PNG")):
                    found[file.name] = classes.index(folder.name)
        return found

    def wrong_with_its_own_labels(root, classes):
        """Labels counted from this split's folders"""
        return listed(root, sorted(path.name for path in root.iterdir() if path.name in classes))

    def wrong_without_capitals(root, classes):
        """Capital suffixes missed"""
        return listed(root, classes, r"[^.].*\.(jpg|png)")

    def wrong_with_hidden_files(root, classes):
        """Hidden files counted"""
        return listed(root, classes, r"(?i).*\.(jpg|png)")

    def wrong_with_inner_folders(root, classes):
        """Inner folders searched"""
        return listed(root, classes, where="**/*")

    def wrong_as_in_the_lesson(root, classes):
        """Other suffixes counted"""
        return listed(root, classes, r"(?i)[^.].*\.(jpe?g|png)")

    def wrong_with_jpg_anywhere(root, classes):
        return listed(root, classes, r"(?i)[^.].*\.(jpg|png).*")

    def wrong_with_two_dots(root, classes):
        return listed(root, classes, r"(?i)[^.]+\.(jpg|png)")

    def wrong_for_a_stranger(root, classes):
        for folder in root.glob("[!.]*"):
            if folder.is_dir():
                classes.index(folder.name)
        return listed(root, classes)


class standardise:
    def right_by_axes(train, test):
        return (test - train.mean(EVERY_PIXEL)) / (train.std(EVERY_PIXEL) + 1e-8)

    def right_by_channels(train, test):
        train, out = train.astype(np.float32) / 255, test.astype(np.float32) / 255
        for c in range(test.shape[3]):
            out[..., c] = (out[..., c] - train[..., c].mean()) / train[..., c].std()
        return out

    def wrong_by_its_own_numbers(train, test):
        """The test split's own statistics"""
        return (test - test.mean(EVERY_PIXEL)) / test.std(EVERY_PIXEL)

    def wrong_by_both_splits(train, test):
        return standardise.right_by_axes(np.concatenate([train, test]), test)

    def wrong_with_ddof(train, test):
        return (test - train.mean(EVERY_PIXEL)) / train.std(EVERY_PIXEL, ddof=1)

    def wrong_for_one_row_only(train, test):
        return (test - train.mean((0, 2), keepdims=True)) / train.std((0, 2), keepdims=True)

    def wrong_for_three_channels_only(train, test):
        return (test - train.reshape(-1, 3).mean(0)) / train.reshape(-1, 3).std(0)


class running_statistics:
    def right_in_float32(pictures):
        sums = np.zeros((3, 3), np.float32)
        for picture in pictures:
            sums += [(picture.astype(np.float32) ** n).sum(axis=(0, 1)) for n in range(3)]
        return sums[1] / sums[0], (sums[2] / sums[0] - (sums[1] / sums[0]) ** 2) ** 0.5

    def right_by_welford(pictures):
        count, mean, spread = 0, np.zeros(3), np.zeros(3)
        for pixel in (pixel for picture in pictures for row in picture for pixel in row):
            count, gap = count + 1, pixel - mean
            mean += gap / count
            spread += gap * (pixel - mean)
        return [mean, np.sqrt(spread / count)]

    def wrong_picture_by_picture(pictures):
        """Average of each picture's statistics"""
        return tuple(np.mean([(p.mean((0, 1)), p.std((0, 1))) for p in pictures], axis=0))

    def wrong_in_uint8(pictures):
        """uint8 overflow"""
        count, total, squares = map(
            sum,
            zip(*((p.size / 3, p.sum((0, 1)), (p**2).sum((0, 1))) for p in pictures), strict=True),
        )
        return total / count, np.sqrt(squares / count - (total / count) ** 2)

    def wrong_in_two_passes(pictures):
        mean, _ = running_statistics.right_in_float32(pictures)
        return mean, running_statistics.right_in_float32(pictures)[1]

    def wrong_joined(pictures):
        pixels = np.concatenate([picture.reshape(-1, 3) for picture in pictures])
        return pixels.mean(axis=0), pixels.std(axis=0)
