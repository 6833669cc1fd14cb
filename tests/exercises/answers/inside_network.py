import numpy as np

from ndkit import nd


def convolved(x, weights, **changes):
    options = {"kernel": (3, 3), "stride": (2, 2), "pad": (1, 1)} | changes
    weight = weights["conv"]
    return nd.Convolution(x, weight, weights["conv_bias"], num_filter=len(weight), **options)


def dense(means, weights):
    return nd.dot(weights["dense"], means.T).T + weights["dense_bias"][None]


def without(gone, weight, bias, next_weight):
    return np.delete(weight, gone, 0), np.delete(bias, gone), np.delete(next_weight, gone, 1)


def least(measure, weight, count):
    return sorted(range(len(weight)), key=lambda n: measure(weight[n]))[:count]


def folded(weight, bias, gamma, beta, mean, spread):
    scale = gamma / spread
    return (weight.T * scale).T, scale * bias + (beta - scale * mean)


class strongest:
    def right_by_divmod(maps):
        channel, rest = divmod(int(np.argmax(maps)), maps[0].size)
        return channel, *divmod(rest, maps.shape[2])

    def right_by_argwhere(maps):
        return np.argwhere(maps == maps.max())[0]

    def wrong_flat(maps):
        """A flat position"""
        return np.argmax(maps)

    def wrong_for_squares_only(maps):
        channel, rest = divmod(int(np.argmax(maps)), maps[0].size)
        return channel, *divmod(rest, maps.shape[1])

    def wrong_for_positive_values_only(maps):
        return np.unravel_index(maps.clip(0).argmax(), maps.shape)


class forward:
    def right_by_pooling(x, weights):
        maps = nd.Activation(convolved(x, weights), act_type="relu")
        means = nd.Pooling(maps, kernel=maps.shape[2:], pool_type="avg").flatten()
        offsets = weights["dense_bias"]
        return nd.FullyConnected(means, weights["dense"], offsets, num_hidden=len(offsets))

    def right_by_thinning(x, weights):
        maps = nd.maximum(convolved(x, weights, stride=(1, 1))[:, :, ::2, ::2], 0)
        return dense(maps.mean(axis=3).mean(axis=2), weights)

    def wrong_without_relu(x, weights):
        """No ReLU"""
        return dense(convolved(x, weights).mean(axis=(2, 3)), weights)

    def wrong_without_padding(x, weights):
        return dense(nd.relu(convolved(x, weights, pad=(0, 0))).mean(axis=(2, 3)), weights)

    def wrong_by_the_maximum(x, weights):
        return dense(nd.relu(convolved(x, weights)).max(axis=(2, 3)), weights)

    def wrong_for_one_picture_only(x, weights):
        return forward.right_by_thinning(x[:1], weights)


class remove_filters:
    def right_by_deleting(weight, bias, next_weight, count):
        return without(least(lambda w: abs(w).sum(), weight, count), weight, bias, next_weight)

    def right_by_a_threshold(weight, bias, next_weight, count):
        sizes = np.linalg.norm(weight.reshape(len(weight), -1), 1, axis=1)
        keep = sizes > np.sort(sizes)[count - 1]
        return [weight[keep], bias[keep], next_weight[:, keep]]

    def wrong_with_signs(weight, bias, next_weight, count):
        """No absolute value"""
        return without(least(np.sum, weight, count), weight, bias, next_weight)

    def wrong_by_the_norm(weight, bias, next_weight, count):
        """Squares, not absolute values"""
        return without(least(np.linalg.norm, weight, count), weight, bias, next_weight)

    def wrong_with_abs_outside(weight, bias, next_weight, count):
        return without(least(lambda w: abs(w.sum()), weight, count), weight, bias, next_weight)

    def wrong_keeping_count(weight, bias, next_weight, count):
        return remove_filters.right_by_deleting(weight, bias, next_weight, len(weight) - count)


class field_of:
    def right_by_jumps(layers, column):
        start, field, jump = 0, 1, 1
        for window, stride, padding in layers:
            start, field, jump = start - padding * jump, field + (window - 1) * jump, jump * stride
        return start + column * jump, start + column * jump + field - 1

    def right_by_sets(layers, column):
        columns = {column}
        for window, stride, padding in layers[::-1]:
            columns = {c * stride + n - padding for c in columns for n in range(window)}
        return [min(columns), max(columns)]

    def wrong_from_the_picture(layers, column):
        """Layers in the wrong order"""
        return field_of.right_by_sets(layers[::-1], column)

    def wrong_clipped(layers, column):
        return np.maximum(field_of.right_by_sets(layers, column), 0)

    def wrong_about_the_centre(layers, column):
        return field_of.right_by_sets([(w, s, w // 2) for w, s, _ in layers], column)

    def wrong_in_place(layers, column):
        """Input changed in place"""
        answer = field_of.right_by_sets(layers, column)
        layers.reverse()
        return answer


class fold:
    def right_by_transposing(*args):
        return folded(*args[:-1], (args[-1] + 1e-5) ** 0.5)

    def right_in_float32(weight, bias, gamma, beta, mean, variance):
        weight, bias = weight.astype(np.float32), bias.astype(np.float32)
        for c in range(len(bias)):
            spread = np.sqrt(variance[c] + 0.00001)
            weight[c] *= gamma[c] / spread
            bias[c] = gamma[c] * (bias[c] - mean[c]) / spread + beta[c]
        return weight, bias

    def wrong_without_the_constant(*args):
        """0.00001 left out"""
        return folded(*args[:-1], np.sqrt(args[-1]))

    def wrong_with_the_constant_outside(*args):
        return folded(*args[:-1], np.sqrt(args[-1]) + 1e-5)

    def wrong_along_the_last_axis(weight, bias, gamma, beta, mean, variance):
        scale = gamma / np.sqrt(variance + 1e-5)
        return weight * scale, (bias - mean) * scale + beta

    def wrong_in_place(weight, *rest):
        """Input changed in place"""
        weight[:], bias = fold.right_by_transposing(weight, *rest)
        return weight, bias
