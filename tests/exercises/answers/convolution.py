import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from ndkit import transforms

SOBEL = np.array([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]])


def slide(image, kernel):
    return np.einsum("ijkl,kl->ij", sliding_window_view(image, kernel.shape), kernel)


def bell(size, width):
    return np.exp(-(np.linspace(-(size // 2), size // 2, size) ** 2) / width)


def scaled(weights):
    return weights / weights.sum()


def extend(rows, width, mode):
    ends = {
        "zero": (rows[:width] * 0,) * 2,
        "edge": (rows[[0] * width], rows[[-1] * width]),
        "reflect": (rows[1 : width + 1][::-1], rows[-width - 1 : -1][::-1]),
        "symmetric": (rows[:width][::-1], rows[-width:][::-1]),
    }
    return np.vstack([ends[mode][0], rows, ends[mode][1]])


def slopes(image, mode="nearest"):
    return [ndimage.correlate(image, kernel, mode=mode) for kernel in (SOBEL, SOBEL.T)]


def medians(source, out, size, reach):
    for i, j in np.ndindex(source.shape[0] - size + 1, source.shape[1] - size + 1):
        out[i + reach, j + reach] = sorted(source[i : i + size, j : j + size].flat)[size**2 // 2]
    return out


class brighten:
    def right_in_floats(image, amount):
        return np.minimum(image + float(amount), 255).astype("uint8")

    def right_in_uint8(image, amount):
        return image + np.minimum(255 - image, amount).astype(np.uint8)

    def wrong_clipped_too_late(image, amount):
        """uint8 overflow"""
        return np.clip(image + amount, 0, 255)

    def wrong_dtype(image, amount):
        return np.clip(image.astype(int) + amount, 0, 255)

    def wrong_limit(image, amount):
        return np.clip(image.astype(int) + amount, 0, 256).astype(np.uint8)

    def wrong_in_place(image, amount):
        """Input changed in place"""
        image += np.minimum(255 - image, amount).astype(np.uint8)
        return image


class correlate2d:
    def right_by_windows(image, kernel):
        return slide(image, kernel)

    def right_by_shifts(image, kernel):
        h, w = np.subtract(image.shape, kernel.shape) + 1
        return sum(k * image[a : a + h, b : b + w] for (a, b), k in np.ndenumerate(kernel))

    def wrong_flipped(image, kernel):
        """Flipped kernel"""
        return slide(image, np.flip(kernel))

    def wrong_in_integers(image, kernel):
        """Fractions lost"""
        return slide(image, kernel).astype(int)

    def wrong_for_square_kernels_only(image, kernel):
        return slide(image, kernel[:, : len(kernel)])

    def wrong_clipped_like_a_picture(image, kernel):
        return slide(image, kernel).clip(0, 255)

    def wrong_ready_made(image, kernel):
        if kernel.shape == (3, 3):
            return transforms.Convolve(kernel)(image)[1:-1, 1:-1]
        return slide(image, kernel)


class gaussian_kernel:
    def right_by_an_outer_product(size, sigma):
        row = scaled(bell(size, 2 * sigma**2)).astype(np.float32)
        return np.outer(row, row)

    def right_by_loops(size, sigma):
        steps = range(-(size // 2), size // 2 + 1)
        rows = [[math.exp(-0.5 * (x * x + y * y) / sigma / sigma) for x in steps] for y in steps]
        return scaled(np.array(rows))

    def wrong_unscaled(size, sigma):
        """Weights do not add up to 1"""
        return np.outer(*[bell(size, 2 * sigma**2)] * 2)

    def wrong_brackets(size, sigma):
        return scaled(np.outer(*[bell(size, 2 / sigma**2)] * 2))

    def wrong_centre(size, sigma):
        row = np.exp(-((np.arange(size) - size / 2) ** 2) / (2 * sigma**2))
        return scaled(np.outer(row, row))


class add_border:
    def right_rows_then_columns(image, width, mode):
        return extend(extend(image, width, mode).T, width, mode).T

    def right_pixel_by_pixel(image, width, mode):
        def source(i, n):
            mirrored = -i if i < 0 else 2 * (n - 1) - i if i >= n else i
            return mirrored if mode == "reflect" else min(max(i, 0), n - 1)

        (h, w), out = image.shape, np.zeros(np.add(image.shape, 2 * width))
        for i, j in np.ndindex(out.shape):
            if mode != "zero" or (0 <= i - width < h and 0 <= j - width < w):
                out[i, j] = image[source(i - width, h), source(j - width, w)]
        return out

    def wrong_with_the_edge_twice(image, width, mode):
        """Wrong padding: edge pixel repeated"""
        return add_border.right_rows_then_columns(
            image, width, mode.replace("reflect", "symmetric")
        )

    def wrong_in_integers(image, width, mode):
        return add_border.right_rows_then_columns(image, width, mode).astype(int)

    def wrong_for_wide_zeros(image, width, mode):
        return add_border.right_rows_then_columns(image, 1 if mode == "zero" else width, mode)

    def wrong_ready_made(image, width, mode):
        return np.pad(image, width, mode.replace("zero", "constant"))


class sobel_magnitude:
    def right_by_scipy(image):
        across, down = slopes(image.astype(np.float32))
        return np.sqrt(across**2 + down**2)

    def right_by_the_filter(image):
        return np.hypot(*(ndimage.sobel(image * 1.0, axis) for axis in (0, 1)))

    def wrong_converted_too_late(image):
        """uint8 overflow"""
        return np.hypot(*np.array(slopes(image), float))

    def wrong_with_black_outside(image):
        """Wrong padding"""
        return np.hypot(*slopes(image * 1.0, "constant"))

    def wrong_with_a_mirror_outside(image):
        return np.hypot(*slopes(image * 1.0, "mirror"))

    def wrong_clipped_like_a_picture(image):
        return np.hypot(*slopes(image * 1.0)).clip(0, 255)

    def wrong_in_integers(image):
        return np.hypot(*slopes(image * 1.0)).astype(int)


class despeckle:
    def right_by_sorting(image, size):
        return medians(image, image.astype(float), size, size // 2)

    def right_by_windows(image, size):
        out, r = np.array(image), size // 2
        out[r:-r, r:-r] = np.median(sliding_window_view(image, (size, size)), axis=(2, 3))
        return out

    def wrong_from_its_own_output(image, size):
        """Windows read from the output"""
        out = image.copy()
        return medians(out, out, size, size // 2)

    def wrong_in_place(image, size):
        """Input changed in place"""
        return medians(image, image, size, size // 2)

    def wrong_from_zeros(image, size):
        """Black border"""
        return medians(image, np.zeros_like(image), size, size // 2)

    def wrong_for_windows_of_three_only(image, size):
        return medians(image, image.copy(), size, 1)

    def wrong_ready_made(image, size):
        out, r = image.copy(), size // 2
        out[r:-r, r:-r] = ndimage.median_filter(image, size)[r:-r, r:-r]
        return out
