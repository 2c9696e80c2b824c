"""The sweep of Keras: `tf.keras` of TF 1.15.5, and standalone Keras, before and after."""
