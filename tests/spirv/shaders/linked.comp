#version 450
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_scalar_block_layout : require
// Walks a linked list by device address.
layout(local_size_x = 1) in;
layout(buffer_reference) buffer Node;
layout(buffer_reference, scalar) buffer Node { Node next; vec3 value; };
layout(push_constant) uniform Roots { Node first; uvec2 totals; };

Node advance(Node node) { return node.next; }

void main() {
    vec3 sum = vec3(0.0);
    Node node = first;
    for (int i = 0; i < 3 && uvec2(node) != uvec2(0); i++, node = advance(node)) sum += node.value;
    (Node(totals) + 1).value = sum;
}
