"""More laws that the search was tuned on, so none of them is blind."""

# Columns without effect, awkward ranges, constants deep inside, and noise in proportion to y.
AWKWARD = """
rutherford | 3.7*Z**2/(E**2*sin(t/2)**4) | Z 1 6, E 2 8, t 0.6 2.2 | relative
einstein heat capacity | 24.9*(310/T)**2*exp(310/T)/(exp(310/T)-1)**2 | T 30 400
butler-volmer | 0.013*(exp(23.4*e)-exp(-15.5*e)) | e -0.2 0.13
richardson | 1.2e6*T**2*exp(-52400/T) | T 1500 2600, idle 1 2 | relative
vogel-fulcher | 0.024*exp(571/(T-140)) | T 200 380 | relative
series rlc | V/sqrt(R**2+(0.23*w-47/w)**2) | V 1 10, R 1 5, w 4 35
relativistic doppler | f*sqrt((1+v/3e8)/(1-v/3e8)) | f 1e14 7e14, v 0 1.7e8
bet isotherm | 38*p/((1-p)*(1+24*p)) | p 0.02 0.6
paschen | 365*p*d/(log(p*d)+1.18) | p 1 10, d 0.7 3
water waves | sqrt(9.81*k*tanh(k*h)) | k 0.1 2, h 0.3 3
harvested growth | 0.31*N*(1-N/870)-0.004*N*P | N 10 800, P 1 60, idle 0 1
q10 monod | 0.42*S/(3.1+S)*exp(0.069*T) | S 0.2 20, T 5 35, idle -1 1
four-parameter dose | 12+83/(1+(c/3.3e-7)**1.4) | c 1e-9 2e-6
biexponential | 41*exp(-1.7*t)+13*exp(-0.11*t) | t 0 12 | relative
yukawa | -2.6*q*exp(-r/1.43)/r | q 1 4, r 0.3 4
ergun | 150*m*u*(1-e)**2/e**3+17.5*u**2*(1-e)/e**3 | m 0.5 2, u 1 10, e 0.3 0.6
kepler orbit | a*(1-e**2)/(1+e*cos(t)) | a 1 5, e 0.05 0.55, t 0 6.2
heat kernel | 5.3*exp(-x**2/(2.9*t))/sqrt(t) | x -4 4, t 0.5 5
error-function diffusion | 0.9-0.7*erf(x/(1.3*sqrt(t))) | x 0 3, t 1 9
langevin | 4.4*(1/tanh(2.7*B/T)-T/(2.7*B)) | B 0.2 6, T 1 4
varshni | 1.519-5.4e-4*T**2/(T+204) | T 4 500
cauchy dispersion | 1.5046+4.2e-15/l**2 | l 3.5e-7 9e-7, idle 280 300
titration | 0.15+0.82/(1+10**(6.8-pH)) | pH 4 8
atwood incline | 9.81*(a-b*sin(t))/(a+b) | a 1 5, b 1 5, t 0 1.3
damped travelling wave | 2.2*exp(-0.7*z)*sin(1.9*t-0.7*z) | z 0 3, t 0 7
tides | 1.3*sin(0.506*t+0.4)+0.55*sin(0.2625*t+2)+3.1 | t 0 100
lmtd | 4.1*A*(a-b)/log(a/b) | A 1 3, a 30 80, b 5 25
yearly growth | 3.1*exp(0.018*(year-1960))+1.2 | year 1900 2020
"""

# What a laboratory plots, for trying few rows.
SIMPLE = """
line | 2.3*x+4.1 | x 0 10
proportional | 0.37*x | x 0.5 10
square | 4.9*x**2 | x 0.1 3
decay | 37*exp(-0.41*x) | x 0 8
rise | 210*(1-exp(-0.55*x)) | x 0.5 10
power | 0.77*x**2.35 | x 1 6
sigmoid | 43/(1+25*exp(-0.09*x)) | x 5 70
saturation | 205*x/(0.064+x) | x 0.02 1.1
peak | 3.3*exp(-(x-12)**2/9) | x 5 19
hump | 6.1*x*exp(-0.8*x) | x 0.1 7
inverse | 17/x+2.2 | x 1 12
logarithm | 3.4*log(x)+1.7 | x 1 60
cooling | 19+55*exp(-x/11) | x 0 45
parabola | 1.8+11*x-4.9*x**2 | x 0 2.2
boyle | 0.83*u/v | u 1 5, v 1 5
"""
