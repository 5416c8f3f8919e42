create or replace function kernel.postpone_peers(stopped_at timestamptz, lost interval)
returns void
language sql
as $$
  update kernel.peer_request r set expires_at = r.expires_at + lost
  where r.id in (select q.id from kernel.peer_request q where q.expires_at > stopped_at for update skip locked);
  update kernel.attachment a set alive_until = least(a.alive_until + lost, stopped_at + lost + interval '30 seconds')
  where a.id in (select b.id from kernel.attachment b where b.alive_until > stopped_at for no key update skip locked);
$$;

comment on function kernel.postpone_peers is 'Give attached clients, and requests to them, the time lost in a sleep.';
