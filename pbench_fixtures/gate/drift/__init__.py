"""The gate `same`: whether the model that answered is measurably another one."""
