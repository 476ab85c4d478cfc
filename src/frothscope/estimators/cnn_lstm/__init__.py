"""The ash paper's CNN-LSTM, and its search by NRBO."""
