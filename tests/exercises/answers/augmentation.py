import numpy as np

from ndkit import transforms as T

HALVE = T.RandomBrightness((0.5, 0.5))


def crop_by(draw, image, height, width):
    top, left = draw(image.shape[0] - height), draw(image.shape[1] - width)
    return image[top : top + height, left : left + width]


def up_to(spare):
    return int(T.rng().random() * (spare + 1))


def moved(image, mask, flip, draw=up_to):
    both = crop_by(draw, np.dstack([image, mask]), 2, 2)[:, :: -1 if flip else 1]
    return both[..., :-1] // 2, both[..., -1:]


class random_mirror:
    def right_by_a_coin(image):
        return np.fliplr(image).copy() if T.rng().integers(2) else image.copy()

    def right_by_a_step(image):
        return image[:, :: 1 if T.rng().normal() > 0 else -1, :]

    def wrong_at_35_percent(image):
        return image[:, ::-1] if T.rng().random() < 0.35 else image

    def wrong_at_two_in_three(image):
        return image[:, ::-1] if T.rng().integers(0, 3) else image

    def wrong_with_the_channels_too(image):
        return np.flip(image, (1, 2)) if T.rng().random() < 0.5 else image

    def wrong_upside_down(image):
        """Upside down"""
        return image[::-1] if T.rng().random() < 0.5 else image

    def wrong_from_another_generator(image):
        return image[:, ::-1] if np.random.default_rng().random() < 0.5 else image

    def wrong_in_place(image):
        """Input changed in place"""
        if T.rng().random() < 0.5:
            image[:] = image[:, ::-1]
        return image


class contrast:
    def right_in_float32(image, factor):
        values = image.astype(np.float32) * factor + 128 * (1 - factor)
        return np.uint8(np.clip(values, 0, 255) + 0.5)

    def right_by_a_table(image, factor):
        table = [min(max(round((value - 128) * factor) + 128, 0), 255) for value in range(256)]
        return np.array(table, np.uint8)[image]

    def wrong_truncated(image, factor):
        """Not rounded"""
        return ((image - 128.0) * factor + 128).clip(0, 255).astype(np.uint8)

    def wrong_in_uint8(image, factor):
        """Subtracted in uint8"""
        return ((image - 128) * factor + 128).round().clip(0, 255).astype(np.uint8)

    def wrong_about_the_middle(image, factor):
        return ((image - 127.5) * factor + 127.5).round().clip(0, 255).astype(np.uint8)

    def wrong_dtype(image, factor):
        return ((image - 128.0) * factor + 128).round().clip(0, 255)


class random_crop:
    def right_by_fractions(image, height, width):
        return crop_by(up_to, image, height, width)

    def right_by_one_draw(image, height, width):
        down, across = image.shape[0] - height + 1, image.shape[1] - width + 1
        top, left = divmod(T.rng().integers(down * across), across)
        return image[top:, left:][:height, :width].copy()

    def wrong_rounded(image, height, width):
        """The edges come too seldom"""
        return crop_by(lambda spare: round(T.rng().random() * spare), image, height, width)

    def wrong_short_of_the_edge(image, height, width):
        """The last position is never drawn"""
        return crop_by(T.rng().integers, image, height, width)

    def wrong_with_one_fraction_for_both(image, height, width):
        fraction = T.rng().random()
        return crop_by(lambda spare: int(fraction * (spare + 1)), image, height, width)

    def wrong_pushed_back_inside(image, height, width):
        return crop_by(lambda spare: min(T.rng().integers(spare + 2), spare), image, height, width)

    def wrong_for_one_channel_only(image, height, width):
        return crop_by(up_to, image, height, width)[:, :, :1]


class turn_box:
    def right_by_drawing(image, box):
        inside = np.zeros(image.shape[:2])
        inside[box[0] :, box[1] :][: box[2], : box[3]] = 1
        rows, columns = np.nonzero(np.rot90(inside))
        return rows.min(), columns.min(), np.ptp(rows) + 1, np.ptp(columns) + 1

    def right_by_the_last_column(image, box):
        return [image.shape[1] - 1 - (box[1] + box[3] - 1), box[0], box[3], box[2]]

    def wrong_clockwise(image, box):
        """Turned clockwise"""
        return box[1], image.shape[0] - box[0] - box[2], box[3], box[2]

    def wrong_for_squares_only(image, box):
        return len(image) - box[1] - box[3], box[0], box[3], box[2]

    def wrong_by_one(image, box):
        return image.shape[1] - 1 - box[1] - box[3], box[0], box[3], box[2]

    def wrong_on_black_only(image, box):
        rows, columns, _ = np.nonzero(np.rot90(image))
        return rows.min(), columns.min(), np.ptp(rows) + 1, np.ptp(columns) + 1


class augment_pair:
    def right_by_slices(image, mask):
        return moved(image, mask, T.rng().random() < 0.5)

    def right_because_replay_spares_a_mask(image, mask):
        recipe = T.Compose([T.RandomCrop((2, 2)), T.RandomHorizontalFlip(), HALVE])
        result, drawn = recipe.record(image)
        return result, recipe.replay(mask, drawn)

    def right_from_the_masks_draw(image, mask):
        recipe = T.Compose([T.RandomCrop(2), T.RandomHorizontalFlip(0.5)])
        mask, drawn = recipe.record(mask)
        return [HALVE(recipe.replay(image, drawn)), mask]

    def wrong_drawn_twice(image, mask):
        """Drawn twice"""
        recipe = T.Compose([T.RandomCrop(2), T.RandomHorizontalFlip()])
        return HALVE(recipe(image)), recipe(mask)

    def wrong_with_a_dark_mask(image, mask):
        """Brightness applied to the mask"""
        image, mask = augment_pair.right_by_slices(image, mask)
        return image, HALVE(mask)

    def wrong_never_mirrored(image, mask):
        return moved(image, mask, False)

    def wrong_on_the_diagonal(image, mask):
        start = T.rng().integers(2)
        return moved(image, mask, T.rng().random() < 0.5, lambda spare: min(start, spare))
