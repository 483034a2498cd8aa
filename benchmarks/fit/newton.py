"""Minimises a convex loss within bounds."""

import numpy as np


def minimised(loss, prior, stiffness, low, high):
    """`loss(weights)` gives a value, and a function for its gradient and Hessian. `prior` pulls weights."""

    def penalised(weights):
        value, slopes = loss(weights)
        return value + stiffness @ (weights - prior) ** 2 / 2, slopes

    weights = np.clip(prior, low, high)
    value, slopes = penalised(weights)
    for _ in range(40):
        gradient, hessian = slopes()
        gradient = gradient + stiffness * (weights - prior)
        free = ~(((weights <= low) & (gradient > 0)) | ((weights >= high) & (gradient < 0)) | (low == high))
        step = np.zeros_like(weights)
        step[free] = np.linalg.solve((hessian + np.diag(stiffness))[np.ix_(free, free)], gradient[free])
        for size in 0.5 ** np.arange(12):
            tried = np.clip(weights - size * step, low, high)
            new_value, slopes = penalised(tried)
            if new_value < value:
                break
        else:
            break
        gain, weights, value = value - new_value, tried, new_value
        if gain < 1e-5 * value:
            break
    return weights


def sigmoid(logits):
    return 1 / (1 + np.exp(-np.clip(logits, -30, 30)))


def logistic(rows, labels, weights, stiffness):
    def loss(coefficients):
        logits = rows @ coefficients
        chances = sigmoid(logits)

        def slopes():
            return rows.T @ (weights * (chances - labels)), (
                rows.T * (weights * chances * (1 - chances))
            ) @ rows

        return weights @ (np.logaddexp(0, logits) - labels * logits), slopes

    ones = np.ones(rows.shape[1])
    return minimised(loss, 0 * ones, stiffness * ones, -np.inf * ones, np.inf * ones)
