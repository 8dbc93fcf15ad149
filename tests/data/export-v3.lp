\* Source Pyomo model name=dual_scalar *\

max 
objective:
+2.0 beta(1)
+1.0 beta(2)
+3.0 beta(3)
+0.0008819132675441999 mu(0)
+0.5010295630140983 mu(1)
-0.1 alpha(0)
-0.1 alpha(1)
-0.1 alpha(2)
-0.1 alpha(3)_59fb7237
+ [
-1.000000000001 beta(0)^2
-1.2130613194252666 beta(0) * beta(1)
-0.27067056647322524 beta(0) * beta(2)
-0.022217993076484595 beta(0) * beta(3)
+0.9739638804622217 beta(0) * mu(0)
-2.0 beta(0) * mu(1)
-1.000000000001 beta(1)^2
-1.2130613194252668 beta(1) * beta(2)
-0.27067056647322524 beta(1) * beta(3)
+0.8824260310764629 beta(1) * mu(0)
-1.2130613194252666 beta(1) * mu(1)
-1.000000000001 beta(2)^2
-1.2130613194252666 beta(2) * beta(3)
-0.882486879109095 beta(2) * mu(0)
-0.2706705664732254 beta(2) * mu(1)
-1.000000000001 beta(3)^2
-0.9739265739712621 beta(3) * mu(0)
-0.022217993076484595 beta(3) * mu(1)
-0.9999000066673654 mu(0)^2
+0.9739638804622288 mu(0) * mu(1)
-1.000000000001 mu(1)^2
] / 2

s.t.

c_e_balance(0)_:
+1.0 beta(0)
+1.0 beta(1)
+1.0 beta(2)
+1.0 beta(3)
+1.0 mu(1)
= 0

c_u_upper(0)_:
+1 beta(0)
-1 alpha(0)
<= 0

c_u_upper(1)_:
+1 beta(1)
-1 alpha(1)
<= 0

c_u_upper(2)_:
+1 beta(2)
-1 alpha(2)
<= 0

c_u_upper(3)_:
+1 beta(3)
-1 alpha(3)_59fb7237
<= 0

c_u_lower(0)_:
-1 beta(0)
-1 alpha(0)
<= 0

c_u_lower(1)_:
-1 beta(1)
-1 alpha(1)
<= 0

c_u_lower(2)_:
-1 beta(2)
-1 alpha(2)
<= 0

c_u_lower(3)_:
-1 beta(3)
-1 alpha(3)_59fb7237
<= 0

bounds
   -inf <= beta(0) <= +inf
   -inf <= beta(1) <= +inf
   -inf <= beta(2) <= +inf
   -inf <= beta(3) <= +inf
   0 <= mu(0) <= +inf
   0 <= mu(1) <= +inf
   0 <= alpha(0) <= 10.0
   0 <= alpha(1) <= 10.0
   0 <= alpha(2) <= 10.0
   0 <= alpha(3)_59fb7237 <= 10.0
end
