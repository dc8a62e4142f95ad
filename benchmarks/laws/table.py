"""Laws of physics, chemistry and biology, each with the ranges in which its inputs are drawn.

Every other one is for tuning the search. The rest stay unseen until it is fixed.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import erf

from laws.practice import AWKWARD, SIMPLE

NAMES = vars(np) | {"erf": erf, "abs": np.abs}

TEXT = """
gravity | 6.674*m1*m2/r**2 | m1 1 5, m2 1 5, r 1 4
pendulum | 2*pi*sqrt(L/g) | L 0.2 3, g 2 12
kepler | 0.997*a**1.5 | a 0.4 30
stefan-boltzmann | 5.67e-8*A*T**4 | A 1 3, T 300 900
poiseuille | pi*p*r**4/(8*eta*L) | p 1 5, r 1 2, eta 1 3, L 1 4
ideal gas | 8.314*n*T/V | n 1 4, T 250 400, V 10 40
lorentz factor | m/sqrt(1-v**2/9) | m 1 5, v 0.2 1.9
relativistic energy | sqrt(9*p**2+81*m**2) | p 1 10, m 0.5 3
velocity addition | (u+v)/(1+u*v/9) | u 0.2 2.5, v 0.2 2.5
doppler | f*343/(343-v) | f 200 800, v 10 200
thin lens | u*v/(u+v) | u 1 10, v 1 10
reduced resistance | 1/(1/a+1/b+1/c) | a 1 10, b 1 10, c 1 10
projectile range | v**2*sin(2*t)/9.81 | v 5 30, t 0.1 1.4
malus | I*cos(t)**2 | I 1 5, t 0 3
snell | arcsin(n*sin(t)) | n 0.4 0.75, t 0.1 1.4
law of cosines | sqrt(a**2+b**2-2*a*b*cos(t)) | a 1 4, b 1 4, t 0.5 3
damped oscillator | 3*exp(-0.3*t)*cos(4.2*t+0.6) | t 0 8
capacitor charging | V*(1-exp(-t/(R*C))) | V 1 10, t 0.2 5, R 1 3, C 0.5 2
planck | 2.5*f**3/(exp(1.7*f/T)-1) | f 0.3 8, T 1 3
fermi-dirac | 1/(exp((E-2.3)/(0.4*T))+1) | E 0 5, T 0.5 2
maxwell speeds | 4*v**2*exp(-v**2/(1.8*T))/T**1.5 | v 0.1 4, T 1 3
gaussian line | 7*exp(-(x-4.3)**2/1.7) | x 0 7
lorentzian line | 5/(1+((x-2.2)/0.6)**2) | x 0 5
driven resonance | 10/sqrt((4.4-w**2)**2+0.5*w**2) | w 0.2 4
impedance | sqrt(R**2+(w*L)**2) | R 1 8, w 1 5, L 0.5 2
low-pass gain | 1/sqrt(1+(w*R*C)**2) | w 0.2 4, R 0.5 2, C 0.5 2
free fall | h+v*t-4.905*t**2 | h 10 50, v 1 15, t 0 3
bernoulli | p+0.5*rho*v**2+9.81*rho*h | p 10 50, rho 0.8 1.6, v 1 8, h 0 3
barometric | 101.3*exp(-34.2*h/T) | h 0 12, T 220 310
newton cooling | 21+64*exp(-t/7.5) | t 0 30
diode | 0.02*(exp(V/(0.0004*T))-1) | V -0.2 0.5, T 270 350
rocket | u*log(m0/m1) | u 2 5, m0 10 50, m1 1 8
isothermal work | 8.314*n*T*log(b/a) | n 1 3, T 250 400, a 1 3, b 4 10
terminal velocity | 53*tanh(0.185*t) | t 0 15
single slit | 4*sin(2.3*x)**2/x**2 | x 0.1 4
interference | a+b+2*sqrt(a*b)*cos(d) | a 1 5, b 1 5, d 0 6
dipole on axis | 3*z/(z**2+r**2)**1.5 | z 0.2 4, r 1 3
compton | E/(1+E*(1-cos(t))/0.511) | E 0.1 2, t 0.2 3
heat conduction | k*A*(T2-T1)/d | k 1 4, A 1 3, T1 1 5, T2 4 10, d 1 3
distance | sqrt((a-b)**2+(c-d)**2) | a 0 5, b 0 5, c 0 5, d 0 5
arrhenius | 2e5*exp(-4200/T) | T 280 420
antoine | exp(16.4-3885/(T+230)) | T 0 150
van der waals | 0.08314*T/(V-0.043)-3.6/V**2 | T 300 500, V 0.15 1
lennard-jones | 4*(r**-12-r**-6) | r 0.95 2.2
morse | 4.7*(1-exp(-1.9*(r-0.74)))**2 | r 0.4 3
nernst | 0.34-4.31e-5*T*log(Q) | T 270 370, Q 0.01 10
langmuir | 3.2*0.7*p/(1+0.7*p) | p 0 12
freundlich | 2.1*c**0.37 | c 0.1 20
debye-huckel | -0.509*z**2*sqrt(I)/(1+1.3*sqrt(I)) | z 1 3, I 0.005 0.6
henderson-hasselbalch | 4.76+log10(b/a) | a 0.05 1, b 0.05 1
second-order decay | c/(1+0.8*c*t) | c 0.5 3, t 0 6
consecutive reactions | 5*(exp(-0.25*t)-exp(-1.6*t)) | t 0 12
van deemter | 0.8+3.1/u+0.45*u | u 0.4 10
avrami | 1-exp(-0.02*t**3) | t 0 6
sutherland | 1.46*T**1.5/(T+110) | T 50 900
eyring | 2e3*T*exp(-3000/T) | T 250 600
michaelis-menten | 12*S/(2.4+S) | S 0.1 15
hill | 98*p**2.8/(26**2.8+p**2.8) | p 1 90
competitive inhibition | 9*S/(1.5*(1+I/0.8)+S) | S 0.2 10, I 0 4
substrate inhibition | 6*S/(1.2+S+S**2/7) | S 0.1 25
logistic growth | 500/(1+40*exp(-0.6*t)) | t 0 14
gompertz | 80*exp(-5*exp(-0.35*t)) | t 0 14
von bertalanffy | 95*(1-exp(-0.28*(t+0.6))) | t 0 12
ricker | 4.2*S*exp(-0.012*S) | S 2 300
kleiber | 70*M**0.75 | M 0.1 500
body surface | 0.007184*W**0.425*H**0.725 | W 10 120, H 80 200
holling type III | 7*N**2/(30+N**2) | N 0.5 20
cell survival | exp(-0.2*D-0.04*D**2) | D 0 8
"""


@dataclass(frozen=True)
class Law:
    name: str
    formula: str
    ranges: dict[str, tuple[float, float]]
    relative_noise: bool = False

    def __call__(self, columns: dict[str, np.ndarray]) -> np.ndarray:
        with np.errstate(all="ignore"):
            return eval(self.formula, NAMES | columns)

    def draw(self, rows: int, rng: np.random.Generator, past: float = 0) -> dict[str, np.ndarray]:
        """Inside the ranges or, with `past`, from that share of a range above some column's end."""
        low, high = np.array(list(self.ranges.values())).T
        points = rng.uniform(low, high + past * (high - low), (rows * 20, len(low)))
        points = points[(points > high).any(axis=1)] if past else points
        return dict(zip(self.ranges, points[:rows].T, strict=True))


def _law(line: str) -> Law:
    name, formula, ranges, *noise = line.split(" | ")
    parts = map(str.split, ranges.split(", "))
    return Law(name, formula, {x: (float(low), float(high)) for x, low, high in parts}, bool(noise))


LAWS, awkward, simple = ([*map(_law, one.strip().splitlines())] for one in (TEXT, AWKWARD, SIMPLE))
SETS = {"tuning": LAWS[::2], "unseen": LAWS[1::2], "awkward": awkward, "simple": simple}
