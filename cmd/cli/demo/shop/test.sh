# The shop's tests.
if grep -v '^[a-z]* [0-9][0-9]*$' prices.txt; then
	echo "FAIL: that line of prices.txt is not a name and a price"
	exit 1
fi
if [ -f total.sh ]; then
	total=$(sh total.sh cake cake)
	if [ "$total" != 10 ]; then
		echo "FAIL: two cakes cost 10, but total.sh says $total"
		exit 1
	fi
fi
echo ok
