Siobhán: Shivawn
