"""What a row's holes leave open about its prediction."""
