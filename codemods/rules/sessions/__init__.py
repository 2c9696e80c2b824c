"""Session code that tf.data makes needless: queue runners, and Sessions that only drain data."""
