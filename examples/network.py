"""A small network that reads handwritten digits, trained on the softmax focal loss.

A misread 8 or 9 is taken to cost three times as much as another digit, so those rows weigh 3, in
training and in scoring. It needs PyTorch.
"""

import torch
from sklearn.datasets import load_digits

import lossary as lo

torch.manual_seed(0)
pixels, digits = load_digits(return_X_y=True)
X, y = torch.tensor(pixels / 16, dtype=torch.float32), torch.tensor(digits)
weights = torch.where(y >= 8, 3.0, 1.0)
train, test = torch.randperm(len(y)).split(1200)

network = torch.nn.Sequential(torch.nn.Linear(64, 32), torch.nn.ReLU(), torch.nn.Linear(32, 10))
optimizer = torch.optim.Adam(network.parameters(), lr=0.01)
criterion = lo.to_torch(lo.FocalLoss(gamma=2), multiclass="softmax")
running = lo.Accumulator(["log_loss", "accuracy"], prediction="logit", classes=range(10))

print("epoch  log_loss  accuracy  (of the training batches, weighted)")
for epoch in range(1, 9):
    running.reset()
    for rows in train[torch.randperm(len(train))].split(64):
        logits = network(X[rows])
        loss = criterion(logits, y[rows], weights[rows])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        running.update(y[rows], logits, weights=weights[rows])
    print("{:5}  {log_loss:8.3f}  {accuracy:8.3f}".format(epoch, **running.result()))

print("\nOn the held-out digits, weighted:")
measures = ["accuracy", "log_loss", "auc", "FocalLoss(gamma=2, multiclass=softmax)"]
print(lo.report(measures, y[test], network(X[test]), weights=weights[test], prediction="logit"))
