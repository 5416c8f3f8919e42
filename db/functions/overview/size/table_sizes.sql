create or replace function kj.table_sizes()
returns table (name text, kind text, bytes bigint)
language sql stable security definer set search_path = ''
as $$
  select c.relname::text collate "default", case
      when c.relname in ('block', 'body', 'revision', 'delta', 'event') then 'blocks'
      when c.relname in ('object', 'chunk', 'model_copy') then 'objects'
      when c.relname in ('checkpoint', 'file_change') then 'checkpoints'
      when c.relname in ('passage', 'wording', 'gist', 'indexed') or c.relname ~ '^embedding_' then 'search index'
      when c.relname in ('turn', 'model_call', 'conversation', 'entry', 'preamble') then 'turns and model calls'
      when c.relname in ('ask', 'referral', 'decision', 'redemption', 'outcome', 'finding', 'rule', 'connection')
        then 'ledger'
      when c.relname in ('booking', 'cell', 'clip', 'cue', 'segment') then 'music'
      else 'other'
    end, pg_total_relation_size(c.oid)
  from pg_class c where c.relnamespace = 'kernel'::regnamespace and c.relkind = 'r'
$$;

comment on function kj.table_sizes is 'The disk space of each private table with its indexes, and the kind of data in it.';
