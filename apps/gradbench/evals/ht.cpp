// Hand tracking: how far measured points lie from the skin of a hand in the pose theta, and the Jacobian of
// that.
#include "gradbench/evals.hpp"
#include "gradbench/rotation.hpp"

namespace tanml::apps::gradbench {
namespace ht {
namespace {

constexpr std::size_t fingers = 5;
/// The wrist, four bones for each finger, and the forearm.
constexpr std::size_t bones = 4 * fingers + 2;
/// The hand's rotation and position, and four angles for each finger.
constexpr std::size_t pose_size = 6 + 4 * fingers;
/// The suite takes a smaller rotation of the hand for none.
constexpr double least_angle = 1e-4;

/// The places among the arguments. A point is matched with a vertex or, if the last two are present, with a
/// place on a triangle.
enum Argument {
  pose,
  rest_relatives,
  rest_inverses,
  rest_vertices,
  weights,
  points,
  matches,
  triangles,
  places
};

/// What shapes the computation, and so is read before it is recorded.
struct Skeleton {
  Tensor parents;
  bool mirrored = false;
};

/// Each joint's turn about x and then about z, as (bones, 4, 4).
Var joint_rotations(const Var& theta) {
  // A finger's last three bones bend, and the first of those also spreads. Other angles are 0.
  std::vector<double> bends(bones, -1), spreads(bones, -1);
  double next = 6;
  for (std::size_t knuckle = 2; knuckle < bones; knuckle += 4) {
    bends[knuckle] = next++;
    spreads[knuckle] = next++;
    bends[knuckle + 1] = next++;
    bends[knuckle + 2] = next++;
  }
  const Var x = gather(theta, constant_vector(theta, bends));
  const Var z = gather(theta, constant_vector(theta, spreads));
  const Var zero = constant_vector(theta, std::vector<double>(bones));
  const Var rows = autodiff::stack({cos(z), -sin(z) * cos(x), sin(z) * sin(x), zero,  //
                                    sin(z), cos(z) * cos(x), -cos(z) * sin(x), zero,  //
                                    zero, sin(x), cos(x), zero,                       //
                                    zero, zero, zero, zero + 1});
  return reshape(transpose(rows), {bones, 4, 4});
}

/// Where the pose puts each vertex of the skin, as (vertices, 3).
Var skin(const Skeleton& skeleton, const Vars& arguments) {
  const Var& theta = arguments[pose];
  const Var relatives = matmul(arguments[rest_relatives], joint_rotations(theta));
  Vars absolutes;
  for (std::size_t bone = 0; bone < bones; ++bone) {
    const double parent = skeleton.parents[bone];
    const Var relative = at(relatives, bone);
    absolutes.push_back(parent < 0 ? relative
                                   : matmul(absolutes[static_cast<std::size_t>(parent)], relative));
  }
  const Var transforms = slice(matmul(stack(absolutes), arguments[rest_inverses]), 1, 0, 3);

  const std::size_t count = arguments[weights].shape()[0];
  const Var blended = reshape(matmul(arguments[weights], reshape(transforms, {bones, 12})), {count, 3, 4});
  Var vertices = sum(blended * reshape(arguments[rest_vertices], {count, 1, 4}), 2);
  if (skeleton.mirrored) vertices = vertices * constant_vector(theta, {-1, 1, 1});

  const Var rotation = slice(theta, 0, 0, 3);
  Vars axes;
  for (std::size_t i = 0; i < 3; ++i) {
    const Var axis = unit_vector(rotation, i);
    axes.push_back(select(norm(rotation) < least_angle, axis, rotate(rotation, axis)));
  }
  return matmul(vertices, stack(axes)) + slice(theta, 0, 3, 6);
}

Var errors(const Skeleton& skeleton, const Vars& arguments) {
  const Var vertices = skin(skeleton, arguments);
  if (arguments.size() <= places) return flatten(arguments[points] - gather(vertices, arguments[matches]));
  const Var corners = transpose(gather(arguments[triangles], arguments[matches]));
  const auto corner = [&](std::size_t i) { return gather(vertices, at(corners, i)); };
  const Var u = slice(arguments[places], 1, 0, 1), v = slice(arguments[places], 1, 1, 2);
  return flatten(arguments[points] - (u * corner(0) + v * corner(1) + (1 - u - v) * corner(2)));
}

/// Has a column for each coordinate of a point's own place, if there are places, then one for each of theta.
Var error_jacobian(const Skeleton& skeleton, const Vars& arguments) {
  const auto errors_by = [&](Argument varied) {
    return [&, varied](const Var& x) {
      Vars changed = arguments;
      changed[varied] = x;
      return errors(skeleton, changed);
    };
  };
  Vars columns;
  // No error depends on another point's place, so one pass moves all the places at once.
  for (std::size_t i = 0; i < 2 && arguments.size() > places; ++i) {
    const Var direction = broadcast(unit_vector(at(arguments[places], 0), i), arguments[places].shape());
    const Var column = jvp(errors_by(places), arguments[places], direction).tangent;
    columns.push_back(reshape(column, {column.size(), 1}));
  }
  columns.push_back(jacobian(errors_by(pose), arguments[pose]));
  return concatenate(columns, 1);
}

Skeleton read_skeleton(const Field& model) {
  const Tensor parents = model["parents"].positions({bones}, bones, -1);
  for (std::size_t bone = 0; bone < bones; ++bone) {
    if (parents[bone] >= static_cast<double>(bone))
      model["parents"].refuse("must put each bone after its parent");
  }
  return {.parents = parents, .mirrored = model["is_mirrored"].flag()};
}

Tensors read_arguments(const Field& input) {
  const Field data = input["data"], model = data["model"];
  Tensors arguments{input["theta"].tensor({pose_size}), model["base_relatives"].tensor({bones, 4, 4}),
                    model["inverse_base_absolutes"].tensor({bones, 4, 4}),
                    model["base_positions"].tensor({any_length, 4})};
  const std::size_t vertices = arguments[rest_vertices].shape()[0];
  arguments.push_back(model["weights"].tensor({vertices, bones}));
  arguments.push_back(data["points"].tensor({any_length, 3}));
  const std::size_t count = arguments[points].shape()[0];
  if (input["us"].empty()) {
    arguments.push_back(data["correspondences"].positions({count}, vertices));
    return arguments;
  }
  const Tensor corners = model["triangles"].positions({any_length, 3}, vertices);
  arguments.push_back(data["correspondences"].positions({count}, corners.shape()[0]));
  arguments.push_back(corners);
  arguments.push_back(input["us"].tensor({count, 2}));
  return arguments;
}

Workload prepare(const Field& input, Var (*f)(const Skeleton&, const Vars&)) {
  const Skeleton skeleton = read_skeleton(input["data"]["model"]);
  return {read_arguments(input), [=](const Vars& arguments) { return Vars{f(skeleton, arguments)}; }};
}

}  // namespace
}  // namespace ht

Eval ht_eval() {
  return {{"objective", [](const Field& input) { return ht::prepare(input, ht::errors); }},
          {"jacobian", [](const Field& input) { return ht::prepare(input, ht::error_jacobian); }}};
}

}  // namespace tanml::apps::gradbench
