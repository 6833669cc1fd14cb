from ndkit import nd


class middle:
    def right_by_two_cuts(image, size):
        top, left = (int((side - size) / 2) for side in image.shape)
        return image[top:, left:][:size, :size].copy()

    def right_by_trimming(image, size):
        for axis in (0, 1):
            spare = image.shape[axis] - size
            image = nd.slice_axis(image, axis, spare // 2, image.shape[axis] - (spare + 1) // 2)
        return image

    def wrong_from_the_centre(image, size):
        """Rounded the wrong way"""
        top, left = (side // 2 - size // 2 for side in image.shape)
        return image[top : top + size, left : left + size]

    def wrong_with_round(image, size):
        top, left = (round((side - size) / 2) for side in image.shape)
        return image[top : top + size, left : left + size]

    def wrong_for_squares_only(image, size):
        start = (image.shape[0] - size) // 2
        return image[start : start + size, start : start + size]

    def wrong_with_nothing_to_trim(image, size):
        rows, columns = (side - size for side in image.shape)
        return image[rows // 2 : -((rows + 1) // 2), columns // 2 : -((columns + 1) // 2)]

    def wrong_as_numpy(image, size):
        return middle.right_by_two_cuts(image, size).asnumpy()


class channels_first:
    def right_by_swaps(batch):
        return batch.swapaxes(1, 3).swapaxes(2, 3)

    def right_by_stacking(batch):
        return nd.stack(*(batch[:, :, :, c] for c in range(batch.shape[3])), axis=1)

    def wrong_by_reshape(batch):
        """Reshaped, not transposed"""
        n, h, w, c = batch.shape
        return batch.reshape(n, c, h, w)

    def wrong_by_one_swap(batch):
        """Swapped axes"""
        return batch.transpose((0, 3, 2, 1))

    def wrong_for_three_channels_only(batch):
        return nd.stack(*(batch[:, :, :, c] for c in range(3)), axis=1)


class black_out:
    def right_by_joining(image, rows):
        return nd.concat(nd.zeros((rows, image.shape[1])), image[rows:], dim=0)

    def right_by_a_mask(image, rows):
        return image * (nd.arange(image.shape[0]) >= rows).reshape(-1, 1)

    def wrong_through_a_view(image, rows):
        """Input changed in place"""
        result = image[:]
        result[:rows] = 0
        return result

    def wrong_by_one_row(image, rows):
        return black_out.right_by_a_mask(image, rows + 1)

    def wrong_with_only_that_row(image, rows):
        result = image.copy()
        result[rows - 1] = 0
        return result


class blend:
    def right_in_floats(a, b):
        return nd.floor(a / 2 + b / 2).astype("uint8")

    def right_by_mean(a, b):
        return nd.stack(a, b).astype("float32").mean(axis=0).astype("uint8")

    def wrong_in_uint8(a, b):
        """uint8 overflow"""
        return ((a + b) / 2).astype("uint8")

    def wrong_halved_first(a, b):
        """Halved too early"""
        return a // 2 + b // 2

    def wrong_in_float32(a, b):
        """Not converted back"""
        return nd.floor(a / 2 + b / 2)

    def wrong_rounded(a, b):
        return nd.rint(a / 2 + b / 2 + 0.01).astype("uint8")


class centre_channels:
    def right_by_a_loop(image):
        return nd.stack(*(channel - channel.mean() for channel in image))

    def right_by_rows(image):
        return image - image.reshape(len(image), -1).mean(axis=1).reshape(-1, 1, 1)

    def wrong_without_keepdims(image):
        """Broadcast along the wrong axis"""
        return image - image.mean(axis=(1, 2))

    def wrong_for_three_channels_only(image):
        return image - image.mean(axis=(1, 2)).reshape(3, 1, 1)

    def wrong_in_place(image):
        """Input changed in place"""
        image -= image.mean(axis=(1, 2), keepdims=True)
        return image


class tiles:
    def right_by_slices(image, size):
        tops, lefts = (range(0, side, size) for side in image.shape)
        return nd.stack(*(image[i : i + size, j : j + size] for i in tops for j in lefts))

    def right_by_a_swap(image, size):
        blocks = image.reshape(-1, size, image.shape[1] // size, size)
        return blocks.swapaxes(1, 2).reshape(-1, size, size)

    def wrong_by_reshape(image, size):
        """Reshaped, not transposed"""
        return image.reshape(-1, size, size)

    def wrong_down_first(image, size):
        """Tiles in column order"""
        tops, lefts = (range(0, side, size) for side in image.shape)
        return nd.stack(*(image[i : i + size, j : j + size] for j in lefts for i in tops))

    def wrong_for_two_rows_of_tiles_only(image, size):
        return image.reshape(2, size, -1, size).swapaxes(1, 2).reshape(-1, size, size)

    def wrong_for_squares_only(image, size):
        count = len(image) // size
        return image.reshape(count, size, count, size).swapaxes(1, 2).reshape(-1, size, size)
