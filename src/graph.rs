//! The strongly connected components of a directed graph, by Tarjan's method, without recursion.

/// The nodes are numbered from 0. A component comes before all those that it leads to.
pub fn components<I: Iterator<Item = u32>>(nodes: usize, successors: impl Fn(u32) -> I) -> Vec<Vec<u32>> {
    const DONE: usize = usize::MAX;
    // For each node: 0 until it is met, then the lowest place on `open`, from 1, that it is known to lead to.
    let (mut lowest, mut open, mut found) = (vec![0; nodes], Vec::new(), Vec::new());
    let mut path: Vec<(u32, usize, I)> = Vec::new();
    for root in 0..nodes as u32 {
        let mut next = Some(root).filter(|&root| lowest[root as usize] == 0);
        loop {
            if let Some(node) = next.take() {
                open.push(node);
                lowest[node as usize] = open.len();
                path.push((node, open.len(), successors(node)));
            }
            let Some((node, place, rest)) = path.last_mut() else { break };
            let (node, place) = (*node as usize, *place);
            match rest.next() {
                Some(to) if lowest[to as usize] == 0 => next = Some(to),
                Some(to) => lowest[node] = lowest[node].min(lowest[to as usize]),
                None => {
                    path.pop();
                    if lowest[node] == place {
                        found.push(open.split_off(place - 1));
                        found.last().into_iter().flatten().for_each(|&member| lowest[member as usize] = DONE);
                    } else if let Some(&(parent, ..)) = path.last() {
                        lowest[parent as usize] = lowest[parent as usize].min(lowest[node]);
                    }
                }
            }
        }
    }
    found.reverse();
    found
}

#[test]
fn cycles_are_components_and_come_before_what_they_lead_to() {
    let edges: [&[u32]; 6] = [&[3], &[], &[0, 4], &[2, 1], &[4, 1], &[0]];
    let found = components(6, |node| edges[node as usize].iter().copied());
    assert_eq!(found, [vec![5], vec![0, 3, 2], vec![4], vec![1]]);
}
